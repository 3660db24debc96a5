//! What the engine has to say about a write.

use std::fmt::{self, Display, Formatter};

use super::liftable::Liftable;
use crate::k8s::Path;
use crate::k8s::patch::Edit;

/// Opens the message of a violation that the old object had too.
pub const ALREADY_THERE: &str = "already there, and admitted until it is edited: ";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase", const_into_str)]
pub enum Action {
    /// The write is admitted, and its writer is told nothing.
    Audit,
    /// The write is admitted with a warning.
    Warn,
    /// The object is put right, and its writer is warned.
    Patch,
    /// The write is refused.
    Deny,
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: &'static str,
    pub action: Action,
    /// The value that the finding is about. It is empty for the whole object.
    pub path: Path,
    pub message: String,
    /// The Exception that lifted it.
    pub exception: Option<String>,
    /// What an offer needs to know, on a denial for which an Exception is offered.
    pub liftable: Option<Liftable>,
    /// Who is in conflict, on a finding of a claim or of the platform zone.
    pub conflict: Option<Parties>,
    /// Whether the writer declares this value and another team's stays. To leave a value out is not
    /// to lose it.
    pub is_overruled: bool,
    /// Whether the denial is sent as "not found". Helm takes that for a deletion that is done, and
    /// goes on.
    pub is_not_found: bool,
    /// Whether it would be a denial, but for the Mesh's `breakGlass`.
    pub breaks_glass: bool,
    /// What to say instead of `message` once a patch has put it right. `None` if no patch can.
    pub remedy: Option<String>,
}

/// Edits, and the findings that they put right.
pub type Amendment = (Vec<(Path, Edit)>, Vec<Finding>);

pub const UNCLAIMED: &str = "(unclaimed)";

/// The claim and the two teams of a conflict. All are names from the policy, so they are safe as a
/// metric's labels.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Parties {
    /// The claim's name, or [`UNCLAIMED`] where precedence alone decides.
    pub claim: String,
    pub owner: String,
    /// The highest team that the writer acts as.
    pub writer: String,
}

impl Display for Parties {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "claim={} owner={} writer={}",
            self.claim, self.owner, self.writer
        )
    }
}

impl Finding {
    /// The finding as it is reported once a patch has put it right.
    pub(super) fn patched(self) -> Self {
        Self {
            action: Action::Patch,
            message: self.remedy.unwrap_or(self.message),
            remedy: None,
            ..self
        }
    }

    /// About how many bytes it holds.
    pub fn size(&self) -> usize {
        let values = self.liftable.iter().flat_map(|it| &it.values);
        let texts = values.chain([&self.message]).chain(&self.remedy);
        2 * size_of::<Self>() + self.path.size() + texts.map(String::capacity).sum::<usize>()
    }

    pub fn new(rule: &'static str, action: Action, path: Path, message: String) -> Self {
        Self {
            rule,
            action,
            path,
            message,
            exception: None,
            liftable: None,
            conflict: None,
            is_overruled: false,
            is_not_found: false,
            breaks_glass: false,
            remedy: None,
        }
    }
}

/// `[rule/id] path: message`.
impl Display for Finding {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.path.is_empty() {
            write!(f, "[{}] {}", self.rule, self.message)
        } else {
            write!(f, "[{}] {}: {}", self.rule, self.path, self.message)
        }
    }
}

/// The path of a finding, and how its message starts. One with no path stands for all that were too
/// many to list.
pub(super) fn placed(path: Option<Path>) -> (Path, &'static str) {
    path.map_or(
        (Path::default(), "in more places than can be listed: "),
        |path| (path, ""),
    )
}

/// What a write does to a value.
#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Verb {
    /// The value is new.
    Add,
    /// The value is gone.
    Remove,
    /// A list has the same entries in another order.
    Reorder,
    /// Anything else, such as another value in its place.
    Change,
}
