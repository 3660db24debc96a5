//! Policies made of choices, so that a small change is another choice in one or two places.

use super::dice::Dice;

/// The writes that a choice bears on most.
#[derive(Clone, Copy)]
pub enum Topic {
    Routes,
    Claims,
    Anything,
}

/// One place in a document, and what can stand there. The first option is the most likely.
struct Choice {
    document: &'static str,
    topic: Topic,
    options: &'static [&'static str],
}

/// The option of a document's first choice that leaves the whole document out.
const ABSENT: &str = "absent";

const fn choice(document: &'static str, topic: Topic, options: &'static [&'static str]) -> Choice {
    Choice {
        document,
        topic,
        options,
    }
}

const OWNERS: &[&str] = &[
    "authority: data",
    ABSENT,
    "authority: platform",
    "authority: security",
    "authority: shop",
    ABSENT,
];
const MATCHES: &[&str] = &[
    "match: {kinds: [ConfigMap]}",
    "match: {kinds: [ConfigMap], namespaces: [shop]}",
    "match: {kinds: [ConfigMap], selector: {matchLabels: {tier: a}}}",
    "match: {kinds: [ConfigMap], selector: {matchLabels: {tier: b}}}",
    "match: {kinds: [ConfigMap, VirtualService.networking.istio.io]}",
    "match: {kinds: [VirtualService.networking.istio.io], namespaces: ['shop*']}",
    "match: {kinds: [Namespace]}",
];
const PARTS: &[&str] = &[
    "fields: [$.data.a]",
    "",
    "fields: [$.data]",
    "fields: [$.data.a, $.data.b]",
    "fields: [$], except: {fields: [$.data.a]}",
    "labels: [tier]",
    "labels: ['*']",
    "labels: [tier], default: {labels: {tier: a}}",
    "lifecycle: true",
    "fields: [$.spec.hosts]",
    "fields: ['$.spec.http[*].timeout']",
];
const TERMS: &[&str] = &[
    "onConflict: deny",
    "",
    "onConflict: restore",
    "onCreate: allow",
    "when: held",
];
const MODES: &[&str] = &["", "mode: warn", "mode: 'off'", "mode: enforce"];

const CHOICES: &[Choice] = &[
    choice(
        "Mesh mesh",
        Topic::Claims,
        &[
            "precedence: [security, platform, data]",
            "precedence: [platform, data, security]",
        ],
    ),
    choice(
        "Mesh mesh",
        Topic::Claims,
        &[
            "platform: {authority: platform}",
            "platform: {authority: platform, onConflict: restore}",
        ],
    ),
    choice(
        "Mesh mesh",
        Topic::Anything,
        &[
            "",
            "controllers: [{kind: User, name: 'd*'}]",
            "unclaimed: precedence",
        ],
    ),
    choice(
        "Mesh mesh",
        Topic::Claims,
        &[
            "",
            "enrollment: [{istio.io/rev: a}]",
            "enrollment: [{istio.io/rev: a}, {istio.io/rev: b}]",
            "enrollment: [{istio.io/rev: a}, {tier: a}]",
        ],
    ),
    choice(
        "Mesh mesh",
        Topic::Anything,
        &[
            "",
            "rules: {'ownership/*': {mode: warn}}",
            "rules: {ownership/lifecycle: {mode: 'off'}}",
            "rules: {zone/platform: {mode: warn}}",
            "rules: {zone/unknown-writer: {mode: enforce}}",
            "rules: {route/timeout: {default: 5s}}",
            "rules: {route/timeout: {default: 5s, mode: warn}}",
        ],
    ),
    choice(
        "Authority platform",
        Topic::Anything,
        &["subjects: [{kind: User, name: pat}]", ""],
    ),
    choice(
        "Authority security",
        Topic::Claims,
        &["subjects: [{kind: User, name: sam}]", ""],
    ),
    choice(
        "Authority data",
        Topic::Claims,
        &[
            "subjects: [{kind: User, name: dana}]",
            "",
            "subjects: [{kind: User, name: '*a*'}]",
        ],
    ),
    choice(
        "Tenant shop",
        Topic::Anything,
        &[
            "namespaces: [shop, 'shop-*']",
            "namespaces: [shop]",
            "namespaces: ['shop*']",
        ],
    ),
    choice(
        "Tenant shop",
        Topic::Anything,
        &["", "subjects: [{kind: User, name: alice}]"],
    ),
    choice(
        "Tenant shop",
        Topic::Routes,
        &[
            "hosts: ['*.shop.example']",
            "",
            "hosts: [www.shop.example]",
            "hosts: ['*.shop.example', www.shop.example]",
            "hosts: ['*.shop.example', {host: www.shop.example, namespaces: [shop]}]",
            "hosts: ['*.shop.example', {host: www.shop.example, paths: [/a]}]",
            "hosts: [{host: www.shop.example, paths: [/a]}]",
        ],
    ),
    choice(
        "Tenant shop",
        Topic::Routes,
        &[
            "gateways: [istio-system/public]",
            "",
            "gateways: [{name: istio-system/public, hosts: [api.shop.example], ports: [5432]}]",
            "gateways: [{name: istio-system/public, ports: [5432]}]",
        ],
    ),
    choice(
        "Tenant shop",
        Topic::Routes,
        &["", "egress: ['*']", "egress: [pay.example]"],
    ),
    choice(
        "Tenant shop",
        Topic::Routes,
        &["", "dependencies: [payments/api]", "ownNamespaces: shared"],
    ),
    choice(
        "Tenant shop",
        Topic::Anything,
        &[
            "",
            "kinds: [Gateway.networking.istio.io]",
            "kinds: [Sidecar.networking.istio.io]",
        ],
    ),
    choice(
        "Tenant shop",
        Topic::Routes,
        &[
            "",
            "rules: {isolation/host: {mode: warn}}",
            "rules: {isolation/export: {default: private}}",
            "rules: {route/timeout: {max: 10s}}",
            "rules: {route/timeout: {default: 5s}}",
            "rules: {route/timeout: {default: 5s, mode: audit}}",
        ],
    ),
    choice(
        "Tenant payments",
        Topic::Routes,
        &["namespaces: [payments]"],
    ),
    choice(
        "Tenant payments",
        Topic::Routes,
        &[
            "hosts: [pay.example]",
            "",
            "hosts: ['*.example']",
            "hosts: [api.shop.example]",
        ],
    ),
    choice("Claim one", Topic::Claims, OWNERS),
    choice("Claim one", Topic::Claims, MATCHES),
    choice("Claim one", Topic::Claims, PARTS),
    choice("Claim one", Topic::Claims, TERMS),
    choice("Claim one", Topic::Claims, MODES),
    choice("Claim two", Topic::Claims, OWNERS),
    choice("Claim two", Topic::Claims, MATCHES),
    choice("Claim two", Topic::Claims, PARTS),
    choice("Claim two", Topic::Claims, TERMS),
    choice("Claim two", Topic::Claims, MODES),
    choice(
        "Exception old",
        Topic::Anything,
        &[
            ABSENT,
            "reason: old, rules: ['*']",
            "reason: old, rules: [ownership/field]",
            "reason: old, rules: [route/timeout]",
            "reason: old, rules: [isolation/host, zone/platform]",
        ],
    ),
    choice(
        "Exception old",
        Topic::Anything,
        &[
            "match: {namespaces: [shop]}",
            "authorities: [shop]",
            "authorities: [shop, data]",
            "match: {namespaces: ['*'], selector: {matchLabels: {tier: a}}}",
        ],
    ),
    choice(
        "Exception old",
        Topic::Anything,
        &[
            "",
            "operations: [UPDATE]",
            "fields: [$.data.a]",
            "values: [pay.example]",
            "expires: 2001-01-01",
        ],
    ),
    choice(
        "Rule own",
        Topic::Claims,
        &[
            ABSENT,
            "match: {kinds: [ConfigMap]}",
            "match: {kinds: [ConfigMap], namespaces: [shop]}",
            "match: {kinds: [ConfigMap]}, mode: warn",
        ],
    ),
    choice(
        "Rule own",
        Topic::Claims,
        &[
            "validations: [{expression: \"object.data.a != 'bad'\", message: other}]",
            "validations: [{expression: \"object.metadata.labels.tier == 'a'\", message: other}]",
        ],
    ),
];

/// For each of [`CHOICES`], the position of an option.
#[derive(Clone)]
pub struct Policy(Vec<usize>);

impl Policy {
    pub fn random(dice: &mut Dice) -> Self {
        Self(
            CHOICES
                .iter()
                .map(|it| {
                    if dice.one_in(2) {
                        0
                    } else {
                        dice.below(it.options.len())
                    }
                })
                .collect(),
        )
    }

    /// A policy whose text differs in one place, or now and then in more.
    pub fn changed(&self, dice: &mut Dice) -> (Self, Topic) {
        let mut changed = self.clone();
        loop {
            let (position, before) = (dice.below(CHOICES.len()), changed.text());
            changed.0[position] = dice.below(CHOICES[position].options.len());
            if changed.text() != before && changed.text() != self.text() && !dice.one_in(8) {
                return (changed, CHOICES[position].topic);
            }
        }
    }

    pub fn text(&self) -> String {
        let chosen = Vec::from_iter(
            CHOICES
                .iter()
                .zip(&self.0)
                .map(|(it, option)| (it.document, it.options[*option])),
        );
        let mut text = String::new();
        for parts in chosen
            .chunk_by(|a, b| a.0 == b.0)
            .filter(|parts| parts[0].1 != ABSENT)
        {
            let (kind, name) = parts[0].0.split_once(' ').unwrap();
            let spec = Vec::from_iter(
                parts
                    .iter()
                    .map(|part| part.1)
                    .filter(|part| !part.is_empty()),
            )
            .join(", ");
            text += &format!(
                "- {{apiVersion: demarc.dev/v1, kind: {kind}, metadata: {{name: {name}}}, spec: {{{spec}}}}}\n"
            );
        }
        text
    }
}
