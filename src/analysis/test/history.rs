//! The applies that a case says came before its own write.

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::analysis::replay::LoopApply;
use crate::engine::Writer;
use crate::gitops::PlayedLoop;
use crate::k8s::ObjectId;
use crate::k8s::names::{account_user, implied_groups, namespaced};
use crate::policy::Policy;
use crate::policy::cases::{CaseWriter, EarlierApply};
use crate::text::quoted;

pub struct CaseUser {
    pub name: String,
    pub groups: Vec<String>,
}

impl CaseUser {
    pub fn of(writer: &CaseWriter) -> Result<Self, String> {
        let (name, groups) = match writer {
            CaseWriter::User { user, groups } => (user.clone(), groups.clone()),
            CaseWriter::Account(account) => {
                let (namespace, name) = namespaced(account)
                    .map_err(|_| "`as` is NAMESPACE/ACCOUNT, or `{user, groups}`")?;
                (account_user(&namespace, &name), Vec::new())
            }
        };
        Ok(Self {
            groups: [groups, implied_groups(&name)].concat(),
            name,
        })
    }
}

pub fn applier(text: &str) -> Result<PlayedLoop, String> {
    PlayedLoop::parse(text).ok_or_else(|| {
        format!(
            "`loop` is Kustomization, HelmRelease or Application and then NAMESPACE/NAME, not {}",
            quoted(text)
        )
    })
}

/// The stored object after each loop has applied its manifest. The applies are a minute apart, and
/// end before `now`.
pub fn replay(
    policy: &Policy,
    id: &ObjectId,
    mut stored: Option<Value>,
    applies: &[(&EarlierApply, Value)],
    now: Timestamp,
) -> Result<Option<Value>, String> {
    for (position, (earlier, manifest)) in applies.iter().enumerate() {
        let user = CaseUser::of(&earlier.writer)?;
        let applier = applier(&earlier.through)?;
        let groups: Vec<&str> = user.groups.iter().map(String::as_str).collect();
        let writer = Writer::User {
            name: &user.name,
            groups: &groups,
        };
        let time = now
            .checked_sub(SignedDuration::from_mins((applies.len() - position) as i64))
            .unwrap_or(now);
        let apply = LoopApply {
            policy,
            id,
            writer,
            applier: &applier,
            manifest,
            schema: &Value::Null,
        };
        let replayed = apply.onto(stored.as_ref(), time);
        if let Some(denial) = replayed.denials().next() {
            return Err(format!("`before[{position}]` is refused: {denial}"));
        }
        stored = Some(replayed.object);
    }
    Ok(stored)
}
