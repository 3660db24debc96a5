//! From an AdmissionReview's bytes to its answer's, with no network in between.

mod loss;
mod record;
mod request;
mod response;
mod webhook;

pub use self::loss::{Loss, LostFields, Outcome};
pub use self::record::Record;
pub use self::webhook::{Answer, Phase, RevisionQuery, Webhook};
