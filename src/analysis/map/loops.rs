//! The loops of a cluster, and whose they are.

use serde::Serialize;

use crate::analysis::audience::Audience;
use crate::gitops::Loops;

#[derive(Serialize)]
pub struct MappedLoop {
    /// Such as `Kustomization flux-system/apps`.
    pub name: String,
    /// `None` where the loop does not say whom it acts as.
    pub team: Option<String>,
}

impl MappedLoop {
    /// A tenant's map lists only the tenant's own loops.
    pub(super) fn all(audience: &Audience<'_>, loops: &Loops) -> Vec<Self> {
        let policy = audience.policy;
        let mut all = Vec::new();
        for one in &loops.all {
            let team = policy.team_of_loop(one);
            if audience.only().is_none() || team.is_some_and(|team| audience.includes(team)) {
                all.push(Self {
                    name: one.label.clone(),
                    team: team.map(|team| policy.team(team).name.clone()),
                });
            }
        }
        all
    }
}
