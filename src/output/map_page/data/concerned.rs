//! Which tenants a document of the policy concerns.

use crate::analysis::audience::reaches;
use crate::analysis::map::Map;
use crate::analysis::tenant::candidates;
use crate::policy::{Matcher, Team};

/// The tenants that a document concerns. `None` stands for all, or the page would grow as their
/// product.
pub type Tenants<'a> = Option<Vec<&'a str>>;

/// Whether a document that concerns these tenants is on the page.
pub fn is_kept(map: &Map<'_>, tenants: &Tenants<'_>) -> bool {
    map.audience.only().is_none() || tenants.as_ref().is_none_or(|it| !it.is_empty())
}

pub fn tenants<'a>(
    map: &Map<'a>,
    objects: &Matcher,
    applies: impl Fn(&Team) -> bool,
) -> Tenants<'a> {
    let mut teams = candidates(map.audience.policy, objects);
    teams.retain(|team| {
        map.audience.includes(team.id)
            && team.tenant.as_ref().is_some_and(|it| reaches(objects, it))
            && applies(team)
    });
    (teams.len() < map.tenants.len()).then(|| teams.iter().map(|team| team.name.as_str()).collect())
}
