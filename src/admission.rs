//! From an AdmissionReview's bytes to its answer's, with no network in between.

mod decision;
mod loss;
mod notice;
mod request;
mod response;
mod webhook;

pub use self::decision::Decision;
pub use self::loss::{LoopWrite, Loss, LostFields};
pub use self::notice::Notice;
pub use self::webhook::{Answer, Known, Phase, RevisionQuery, Webhook};
