//! Which proxy must enforce an AuthorizationPolicy for it to do what it says.

use std::collections::BTreeSet;

use super::routes::ROUNDING;
use crate::k8s::{Kind, Node, ObjectId, Path, canonical};
use crate::mesh::{authorization, footprint};
use crate::text::quoted;

/// The keys of `when` that ztunnel knows.
const CONNECTION_KEYS: [&str; 5] = [
    "source.ip",
    "source.namespace",
    "source.principal",
    "destination.ip",
    "destination.port",
];

/// The fields of a source or an operation that ztunnel knows.
const CONNECTION_FIELDS: [&str; 10] = [
    "ipBlocks",
    "notIpBlocks",
    "namespaces",
    "notNamespaces",
    "principals",
    "notPrincipals",
    "serviceAccounts",
    "notServiceAccounts",
    "ports",
    "notPorts",
];

/// The fields and keys that ztunnel does not know, and that an Envoy can tell of a connection.
const ALSO_OF_CONNECTIONS: [&str; 7] = [
    "connection.sni",
    "notRemoteIpBlocks",
    "notTrustDomains",
    "remote.ip",
    "remoteIpBlocks",
    "source.serviceAccount",
    "trustDomains",
];

#[derive(Clone, PartialEq)]
pub struct Access {
    /// Each of its `targetRefs`. Without any, it is for pods.
    pub targets: Vec<(ObjectId, Path)>,
    /// Whether it is an ALLOW that has rules.
    pub allows: bool,
    /// Whether it is a DENY or a CUSTOM policy, without which more calls would pass.
    pub denies: bool,
    /// The first value that only an Envoy can enforce, and its name.
    pub needs_envoy: Option<(Path, String)>,
    /// Whether it has conditions that only a request can meet, as opposed to a connection.
    pub reads_requests: bool,
    /// A digest of its action, and of all else that only an Envoy can enforce.
    pub requests: String,
    /// Whether a rule picks callers out, other than by sparing some identities, such as a waypoint's.
    pub names_callers: bool,
    /// What a waypoint holds of it for one port of one target.
    pub bytes: u64,
}

impl Access {
    pub(super) fn of(object: Node<'_>, here: &str) -> Self {
        let spec = object.peek("spec");
        let rules = || spec.peek("rules").children();
        let sources = || rules().flat_map(|rule| fields(rule, "from", "source"));
        let keys = || {
            let conditions = rules().flat_map(|rule| rule.peek("when").children());
            conditions.map(|condition| condition.peek("key"))
        };
        let action = spec.text_at("action");
        let of_action = matches!(action, "CUSTOM" | "AUDIT")
            .then(|| (spec.peek("action").path(), format!("the action {action}")));
        let of_fields = sources()
            .chain(rules().flat_map(|rule| fields(rule, "to", "operation")))
            .filter(|field| !CONNECTION_FIELDS.contains(&field.key()))
            .map(|field| (field, field.key(), field));
        let of_conditions = keys().filter_map(|key| {
            let name = key.peek_text().filter(|it| !CONNECTION_KEYS.contains(it))?;
            Some((key, name, key.parent()?))
        });
        // Each has its place, its name and its values.
        let beyond = Vec::from_iter(of_fields.chain(of_conditions));
        let first = beyond
            .first()
            .map(|(at, name, _)| (at.path(), quoted(name)));
        let mut requests = BTreeSet::from([format!("{action} {}", spec.text_at("provider.name"))]);
        requests.extend(
            beyond
                .iter()
                .map(|(_, name, values)| format!("{name} {}", canonical::text(*values))),
        );
        let is_of_source =
            |key: Node<'_>| key.peek_text().is_some_and(|it| it.starts_with("source."));
        let picks_callers =
            |field: Node<'_>| !matches!(field.key(), "notPrincipals" | "notServiceAccounts");
        Self {
            targets: authorization::targets(spec)
                .map(|target| (target_id(target, here), target.path()))
                .collect(),
            allows: matches!(action, "" | "ALLOW") && rules().next().is_some(),
            denies: matches!(action, "DENY" | "CUSTOM") && !authorization::is_dry_run(object),
            needs_envoy: of_action.or(first),
            reads_requests: beyond
                .iter()
                .any(|(_, name, _)| !ALSO_OF_CONNECTIONS.contains(name)),
            requests: crate::digest::sha256(Vec::from_iter(requests).join(",").as_bytes()),
            bytes: footprint::policy_bytes(spec).next_multiple_of(ROUNDING),
            names_callers: sources().any(picks_callers) || keys().any(is_of_source),
        }
    }
}

/// The lists that are set in each source, or each operation, of a rule.
fn fields<'a>(rule: Node<'a>, list: &'a str, holder: &'a str) -> impl Iterator<Item = Node<'a>> {
    let entries = rule.peek(list).children();
    entries
        .flat_map(move |entry| entry.peek(holder).children())
        .filter(|field| field.children().next().is_some())
}

fn target_id(target: Node<'_>, here: &str) -> ObjectId {
    let kind = Kind {
        name: target.text_at("kind"),
        group: match target.text_at("group") {
            "core" => "",
            group => group,
        },
    };
    ObjectId::new(kind, here, target.text_at("name"))
}
