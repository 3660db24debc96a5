//! The warnings on a loop's write. The API server returns them to the loop's controller, which at
//! most logs them.

use serde::{Deserialize, Serialize};

use super::decision::Decision;
use crate::engine::{Action, Finding, Request};
use crate::gitops;
use crate::k8s::names::service_account;
use crate::k8s::{ObjectId, Resource, kinds};
use crate::policy::Policy;
use crate::text::{clipped, one_line};

const MAX_LINES: usize = 3;
const MAX_LINE_LENGTH: usize = 500;
/// Longer than any valid name.
const MAX_NAME_LENGTH: usize = 400;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Notice {
    pub object: ObjectId,
    /// The loop, as the write's marks name it. Whoever reads the notice checks that against the loop.
    #[serde(rename = "loop")]
    pub marked: Option<ObjectId>,
    pub user: String,
    pub team: String,
    pub reason: Reason,
    pub lines: Vec<String>,
    /// How many more warnings there were than are listed.
    pub omitted: usize,
    pub age_seconds: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, strum::IntoStaticStr)]
pub enum Reason {
    /// The write was admitted with a warning.
    Warned,
    /// demarc has changed the object, as by filling in a default.
    Patched,
}

impl Notice {
    /// `None` unless a loop's write was admitted with warnings. An overruled value is a `Loss`.
    pub(super) fn of(
        policy: &Policy,
        request: &Request<'_>,
        decision: &Decision,
        team: impl FnOnce() -> String,
    ) -> Option<Self> {
        let user = request.user().0;
        let is_of_loop = gitops::is_loops_manager(request.field_manager)
            && service_account(user).is_some()
            && !request.is_diff(policy);
        let reason = match decision.action() {
            Action::Warn if is_of_loop => Reason::Warned,
            Action::Patch if is_of_loop => Reason::Patched,
            _ => return None,
        };
        let is_told = |it: &&Finding| it.action >= Action::Warn && !it.is_overruled;
        let told = decision.findings.iter().filter(is_told);
        let lines = Vec::from_iter(told.clone().take(MAX_LINES).map(|it| line(request, it)));
        if lines.is_empty() {
            return None;
        }
        let name = clipped(request.name, MAX_NAME_LENGTH);
        let object = ObjectId::new(request.kind, request.namespace, &name);
        let marked = gitops::named_loop(
            Resource::declared(object.clone(), request.new?).root(),
            request.field_manager,
            &policy.provenance.argo_namespace,
        );
        Some(Self {
            object,
            marked,
            user: user.to_owned(),
            team: team(),
            reason,
            omitted: told.count() - lines.len(),
            lines,
            age_seconds: 0,
        })
    }
}

/// A finding's message may quote a value, so that on a Secret is left out.
fn line(request: &Request<'_>, finding: &Finding) -> String {
    let text = if request.kind.name == kinds::SECRET.name {
        format!("[{}] `demarc check` says what is wrong here.", finding.rule)
    } else {
        finding.to_string()
    };
    one_line(&clipped(&text, MAX_LINE_LENGTH)).into_owned()
}
