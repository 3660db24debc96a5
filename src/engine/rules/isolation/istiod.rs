use std::collections::HashMap;

use crate::engine::prelude::*;
use crate::engine::relatives::index;
use crate::engine::relatives::view::{Clash, View};
use crate::gitops::flux;
use crate::mesh::Host;
use crate::mesh::relative::{DestinationRule, Relative, ServiceEntry, Shape};

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "isolation/istiod",
        summary: "No ServiceEntry crashes istiod, alone or with a DestinationRule.",
        mode: Mode::Enforce,
        kinds: &[SERVICE_ENTRY, DESTINATION_RULE],
        ..RuleSpec::CONTENT
    },
    explanation: r#"
```yaml
kind: ServiceEntry
spec: {hosts: ["*.vault.example.com"], resolution: DYNAMIC_DNS}
---
kind: DestinationRule
spec: {host: "*.vault.example.com", trafficPolicy: {outlierDetection: {consecutive5xxErrors: 4}}}
```

Each of these is valid and private, and together they put istiod into a crash loop for every team. The rule refuses
whichever comes second, in any namespace. These pairs crash Istio 1.31:

| The ServiceEntry has | The DestinationRule has |
|---|---|
| `resolution: DYNAMIC_DNS` | `outlierDetection` |
| `resolution: DNS`, and endpoints in several localities or a `workloadSelector` | `failoverPriority` |
| The same, and the annotation `networking.istio.io/traffic-distribution` | Anything. The ServiceEntry does it alone. |

An endpoint with the label `istio.io/draining` counts as another locality. So do the endpoints of a second ServiceEntry
for the host in the same namespace, which istiod merges with the first.

A DestinationRule counts wherever its host covers the ServiceEntry's, even if a more exact one hides it at present.

One commit may change both halves. Flux applies the DestinationRule first, so demarc leaves the setting out of it until
the Kustomization has applied the whole commit. The next interval then adds the setting, or is refused.
"#,
    check: Check::Relatives(check),
};

const ONE_LOCALITY: &str = "give all of the host's endpoints one locality and no draining label";

/// The setting of a DestinationRule with which a ServiceEntry crashes istiod.
#[derive(Clone, Copy, PartialEq)]
enum Setting {
    OutlierDetection,
    FailoverPriority,
}

/// Two objects that crash istiod.
struct Crash<'a> {
    /// The half that is already there.
    other: &'a Relative,
    host: &'a Host<'static>,
    entry: &'a ServiceEntry,
    setting: Setting,
}

/// The kinds that can take part in a crash with this object.
pub fn partner_kinds(relative: &Relative) -> Vec<Kind<'static>> {
    match &relative.shape {
        Shape::Entry(entry) if entry.locality.is_some() || entry.spans_localities => {
            vec![DESTINATION_RULE, SERVICE_ENTRY]
        }
        _ if !relative.is_half_of_crash() => Vec::new(),
        Shape::Entry(_) => vec![DESTINATION_RULE],
        _ => vec![SERVICE_ENTRY],
    }
}

/// By namespace and host: the ServiceEntries whose endpoints istiod merges.
struct Namesakes<'a>(HashMap<(&'a str, &'a Host<'static>), Vec<&'a Relative>>);

impl<'a> Namesakes<'a> {
    fn among(all: impl Iterator<Item = &'a Relative>) -> Self {
        let mut by_host: HashMap<_, Vec<&Relative>> = HashMap::new();
        for relative in all {
            for host in index::hosts(relative) {
                by_host.entry(host).or_default().push(relative);
            }
        }
        Self(by_host)
    }

    /// Those that are merged with `entry` for this host.
    fn of(
        &self,
        entry: &'a Relative,
        host: &'a Host<'static>,
    ) -> impl Iterator<Item = &'a ServiceEntry> {
        let all = self.0.get(&(entry.id.namespace.as_str(), host));
        all.into_iter().flatten().filter_map(|it| match &it.shape {
            Shape::Entry(other) if it.id != entry.id => Some(other),
            _ => None,
        })
    }
}

fn crashes<'a>(view: &View<'a>, subject: &'a Relative) -> Vec<Crash<'a>> {
    if partner_kinds(subject).is_empty() {
        return Vec::new();
    }
    let root = &view.policy.root_namespace;
    let elsewhere = view
        .index
        .crash_halves()
        .filter(|it| it.id.namespace != subject.id.namespace);
    let others = Vec::from_iter(view.beside().chain(elsewhere));
    let namesakes = Namesakes::among(others.iter().copied());
    let mut found = Vec::new();
    for other in others {
        let (of_entry, of_rule) = if subject.id.kind() == SERVICE_ENTRY {
            (subject, other)
        } else {
            (other, subject)
        };
        let (Shape::Entry(entry), Shape::Rule(rule)) = (&of_entry.shape, &of_rule.shape) else {
            continue;
        };
        // A proxy takes a DestinationRule from its own namespace, the service's, or the root
        // namespace.
        let do_meet = of_entry.id.namespace == of_rule.id.namespace
            || of_entry.is_exported
            || (of_rule.is_exported && of_rule.id.namespace == *root);
        let mut hosts = entry
            .hosts
            .iter()
            .filter(|host| do_meet && rule.target.covers(host));
        found.extend(hosts.find_map(|host| {
            let setting = fatal_setting(entry, rule, namesakes.of(of_entry, host))?;
            Some(Crash {
                other,
                host,
                entry,
                setting,
            })
        }));
    }
    found
}

fn spans_localities<'a>(
    entry: &ServiceEntry,
    mut namesakes: impl Iterator<Item = &'a ServiceEntry>,
) -> bool {
    entry.spans_localities
        || (entry.locality.is_some() && namesakes.any(|it| it.locality != entry.locality))
}

fn fatal_setting<'a>(
    entry: &ServiceEntry,
    rule: &DestinationRule,
    namesakes: impl Iterator<Item = &'a ServiceEntry>,
) -> Option<Setting> {
    if rule.detects_outliers && entry.is_dynamic_dns {
        return Some(Setting::OutlierDetection);
    }
    (rule.has_failover_priority && spans_localities(entry, namesakes))
        .then_some(Setting::FailoverPriority)
}

/// The crash that needs no DestinationRule, since an annotation brings failover priorities of its
/// own.
fn annotation_clash(view: &View<'_>, subject: &Relative) -> Option<Clash> {
    let Shape::Entry(entry) = &subject.shape else {
        return None;
    };
    let namesakes = Namesakes::among(view.beside());
    let host = entry.hosts.iter().find(|host| {
        spans_localities(entry, namesakes.of(subject, host))
            && (entry.prefers_close || namesakes.of(subject, host).any(|it| it.prefers_close))
    })?;
    let message = format!(
        "this would crash istiod for every team: {} would have both DNS endpoints in several localities and the annotation \
         `networking.istio.io/traffic-distribution`. Remove the annotation, or {ONE_LOCALITY}.",
        quoted(&host.to_string()),
    );
    Some(Clash {
        with: subject.id.clone(),
        path: Path::of(&["spec", "resolution"]),
        message,
        is_advice: false,
    })
}

/// The places in a DestinationRule that have the setting.
fn places(spec: Node<'_>, setting: Setting) -> Vec<Path> {
    match setting {
        Setting::OutlierDetection => destination_rule::outlier_detections(spec)
            .map(Node::path)
            .collect(),
        Setting::FailoverPriority => destination_rule::failover_priorities(spec)
            .map(Node::path)
            .collect(),
    }
}

fn check(view: &View<'_>, subject: &Relative) -> Vec<Clash> {
    let spec = view.object.peek("spec");
    let mut clashes = Vec::from_iter(annotation_clash(view, subject));
    for Crash {
        other,
        host,
        entry,
        setting,
    } in crashes(view, subject).into_iter().take(10)
    {
        let (feature, cure) = if entry.is_dynamic_dns {
            ("`resolution: DYNAMIC_DNS`", "use another resolution")
        } else {
            ("DNS endpoints in several localities", ONE_LOCALITY)
        };
        let key = if setting == Setting::OutlierDetection {
            "outlierDetection"
        } else {
            "failoverPriority"
        };
        let message = format!(
            "together with {}, this would crash istiod for every team: {} would have both {feature} and `{key}`. Remove \
             `{key}` from the DestinationRule, narrow its host, or {cure} in the ServiceEntry.",
            other.id,
            quoted(&host.to_string()),
        );
        let whole = if subject.id.kind() == SERVICE_ENTRY {
            "resolution"
        } else {
            "trafficPolicy"
        };
        let path = places(spec, setting)
            .into_iter()
            .next()
            .unwrap_or(Path::of(&["spec", whole]));
        clashes.push(Clash {
            with: other.id.clone(),
            path,
            message,
            is_advice: false,
        });
    }
    clashes
}

/// Whether [`held_back`] can patch a DestinationRule in any zone.
pub fn holds_settings_back(policy: &Policy) -> bool {
    let teams = policy.teams().iter();
    let tenants = teams.filter_map(|team| Some(Zone::Tenant(team, team.tenant.as_ref()?)));
    let mut settings = tenants
        .chain([Zone::Platform])
        .flat_map(|zone| policy.settings(zone));
    settings.any(|it| it.rule.id == RULE.spec.id && it.mode == Mode::Enforce)
}

/// Whether a write can be one that [`held_back`] patches.
pub fn may_hold_back(request: &Request<'_>) -> bool {
    request.kind == DESTINATION_RULE
        && request.field_manager == flux::MANAGER
        && request.facts.is_some()
}

/// The edits that leave a fatal setting out while a Kustomization applies a new commit. That commit
/// may mend the ServiceEntry, which comes later, and a refusal here would keep it from ever coming.
pub fn held_back(review: &Review<'_>) -> Amendment {
    let (mut edits, mut findings) = Amendment::default();
    let id = ObjectId::new(
        DESTINATION_RULE,
        review.request.namespace,
        review.target().name,
    );
    let loops = review.request.facts.map(|facts| &facts.loops);
    let applying = review
        .named_loop()
        .and_then(|named| loops?.named(&named.to_string()));
    let inventory = applying
        .filter(|one| one.has_new_revision)
        .and_then(|one| one.inventory.as_ref());
    let is_refusing =
        review.mode(&RULE.spec) == Mode::Enforce && review.lifted_by(&RULE.spec).is_none();
    let (new, old) = (review.new_object().root(), review.old_object().root());
    let (Some(inventory), Some(subject), true) = (inventory, Relative::of(&id, new), is_refusing)
    else {
        return (edits, findings);
    };
    let view = View::new(review, &id);
    let stored = Relative::of(&id, old);
    let earlier = stored
        .as_ref()
        .map(|stored| crashes(&view, stored))
        .unwrap_or_default();
    for crash in crashes(&view, &subject) {
        let entry = &crash.other.id;
        if !inventory.contains(entry) || earlier.iter().any(|it| it.other.id == *entry) {
            continue;
        }
        for path in places(new.peek("spec"), crash.setting) {
            let message = format!(
                "left out until the rest of this commit is applied, since with {entry} as it is now it would crash istiod."
            );
            findings.push(Finding::new(
                RULE.spec.id,
                Action::Patch,
                path.clone(),
                message,
            ));
            edits.push((path, Edit::Remove));
        }
    }
    (edits, findings)
}
