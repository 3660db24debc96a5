use crate::engine::prelude::*;
use crate::engine::relatives::view::{Clash, View};
use crate::mesh::relative::{Relative, Shape};

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "isolation/waypoint",
        summary: "Teams that put one host on a shared waypoint send it to the same backend.",
        mode: Mode::Enforce,
        kinds: &[SERVICE_ENTRY],
        ..RuleSpec::CONTENT
    },
    explanation: r#"
A waypoint has one cluster for a host, however many ServiceEntries name it. If two teams' entries on one waypoint differ in
their ports, resolution or endpoints, one team's calls go to the other's backend. The rule refuses the entry that comes
second. Entries that agree can share the host.
"#,
    check: Check::Relatives(check),
};

fn check(view: &View<'_>, subject: &Relative) -> Vec<Clash> {
    let Shape::Entry(entry) = &subject.shape else {
        return Vec::new();
    };
    let policy = view.policy;
    let own_team = policy.zone_owner(&subject.id.namespace);
    let mut clashes = Vec::new();
    for waypoint in &entry.waypoints {
        for other in view.index.on_waypoint(waypoint) {
            let Shape::Entry(theirs) = &other.shape else {
                continue;
            };
            let team = policy.zone_owner(&other.id.namespace);
            if team == own_team || theirs.backend == entry.backend {
                continue;
            }
            let Some((index, host)) = entry
                .hosts
                .iter()
                .enumerate()
                .find(|(_, host)| theirs.hosts.contains(host))
            else {
                continue;
            };
            let message = format!(
                "{team} has {} on the waypoint {} with other ports, resolution or endpoints, and a waypoint has one backend \
                 for a host. Agree on those with them, or use a waypoint of your own.",
                quoted(&host.to_string()),
                quoted(&format!("{}/{}", waypoint.0, waypoint.1)),
            );
            let path = Path::of(&["spec", "hosts"]).index(index);
            clashes.push(Clash {
                with: other.id.clone(),
                path,
                message,
                is_advice: false,
            });
        }
    }
    clashes
}
