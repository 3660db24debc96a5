//! What `demarc diff` says of grants, with no cluster.

use crate::{Folder, MESH, Run, TEAMS};

const WIDER: &str = "### May allow more";

fn document(kind: &str, name: &str, spec: &str) -> String {
    format!(
        "---\n{{apiVersion: demarc.dev/v1, kind: {kind}, metadata: {{name: {name}}}, spec: {{{spec}}}}}\n"
    )
}

/// Each side is the usual policy, with these documents as a second folder.
fn diff(before: &str, after: &str) -> Run {
    let folder = Folder::new();
    folder
        .write("base/mesh.yaml", MESH)
        .write("base/teams.yaml", TEAMS);
    folder
        .write("before/a.yaml", before)
        .write("after/a.yaml", after);
    folder.run("diff --base base --base before --policy policy --policy after --grants-only --fail-on-widening")
}

fn shop(spec: &str) -> String {
    document("Tenant", "shop", spec)
}

fn exception(spec: &str) -> String {
    document("Exception", "old", &format!("reason: old, {spec}"))
}

fn wildcard(more: &str) -> String {
    format!("namespaces: [shop, 'shop-pr-*'], hosts: ['*.shop.example.com'{more}]")
}

/// Ranks security above the platform, and data below it.
fn with_authorities(documents: &str) -> String {
    let mesh = document("Mesh", "test", "precedence: [security, platform, data]");
    mesh + &document("Authority", "security", "") + &document("Authority", "data", "") + documents
}

fn claim(name: &str, authority: &str, kind: &str, terms: &str) -> String {
    document(
        "Claim",
        name,
        &format!("authority: {authority}, match: {{kinds: [{kind}]}}, {terms}"),
    )
}

#[test]
fn lists_the_widest_first() {
    let after = shop("egress: [api.example, '*.cdn.example', '*', 0.0.0.0/0], hosts: []")
        + &exception("rules: ['*'], match: {namespaces: [payments]}");
    let report = diff("", &after)
        .exits(1)
        .prints("Of 6 changes to the grants, **5 may allow more**")
        .stdout;
    let order = [
        "with no expiry",
        "`egress: *`",
        "0.0.0.0/0",
        "*.cdn.example",
        "api.example",
        "### Allows no more",
        "`loses` | `hosts: shop.example.com`",
    ];
    assert!(
        order
            .map(|words| report
                .find(words)
                .unwrap_or_else(|| panic!("{words}: {report}")))
            .is_sorted(),
        "{report}"
    );
}

#[test]
fn each_of_these_is_wider_one_way_and_not_the_other() {
    let mesh = |spec: &str| document("Mesh", "test", spec);
    let rule = document(
        "Rule",
        "own",
        "match: {kinds: [Service]}, validations: [{expression: 'true', message: a}]",
    );
    let for_shop = "rules: [route/grpc], authorities: [shop]";
    for (narrow, wide) in [
        (
            shop("egress: [a.cdn.example]"),
            shop("egress: ['*.cdn.example']"),
        ),
        (
            shop("hosts: [{host: shop.example.com, paths: [/a]}]"),
            String::new(),
        ),
        (String::new(), shop("kinds: [Sidecar.networking.istio.io]")),
        (
            String::new(),
            document(
                "Authority",
                "platform",
                "subjects: [{kind: Group, name: 'platform-*'}]",
            ),
        ),
        (
            shop(&wildcard(
                ", {host: www.shop.example.com, namespaces: [shop]}",
            )),
            shop(&wildcard("")),
        ),
        (
            shop("gateways: [{name: a/b, hosts: [shop.example.com]}]"),
            shop("gateways: [a/b]"),
        ),
        (String::new(), shop("dependencies: [payments/api]")),
        (String::new(), shop("rules: {route/timeout: {default: 5s}}")),
        (
            mesh("enrollment: [{istio.io/rev: a}]"),
            mesh("enrollment: [{istio.io/rev: a}, {istio.io/rev: b}]"),
        ),
        (String::new(), mesh("platform: {onConflict: restore}")),
        (
            String::new(),
            mesh("rules: {zone/platform: {mode: warn}, 'ownership/f*': {mode: warn}}"),
        ),
        (
            mesh("rules: {provenance/commit: {mode: enforce}}"),
            mesh("rules: {'provenance/c*': {mode: enforce}}"),
        ),
        (String::new(), shop("ownNamespaces: shared")),
        (String::new(), shop("rules: {isolation/host: {mode: warn}}")),
        (String::new(), shop("rules: {route/timeout: {max: 1h}}")),
        (String::new(), mesh("rules: {'baseline/*': {mode: audit}}")),
        (
            String::new(),
            mesh("controllers: [{kind: Group, name: admins}]"),
        ),
        (rule, String::new()),
        (String::new(), exception(for_shop)),
        (
            exception(&format!("{for_shop}, expires: 2030-01-01")),
            exception(&format!("{for_shop}, expires: 2031-01-01")),
        ),
        (
            exception(&format!("{for_shop}, match: {{names: [a]}}")),
            exception(for_shop),
        ),
        (
            exception(for_shop),
            exception(&format!(
                "{for_shop}, subjects: [{{kind: User, name: alice}}]"
            )),
        ),
    ] {
        diff(&narrow, &wide).exits(1).prints(WIDER);
        diff(&wide, &narrow)
            .exits(0)
            .prints("**0 may allow more**")
            .prints("### Allows no more");
    }
}

#[test]
fn each_of_these_may_allow_more_both_ways() {
    let mesh = |spec: &str| document("Mesh", "test", spec);
    let neighbour = document(
        "Tenant",
        "wide",
        "namespaces: [wide], hosts: ['*.example.com']",
    );
    let controllers = mesh("controllers: [{kind: Group, name: admins}]");
    let lenient = "rules: {isolation/host: {mode: warn}}";
    for (one, other) in [
        (String::new(), shop("namespaces: ['shop*', more]")),
        (String::new(), mesh("integrations: [external-dns]")),
        (String::new(), mesh("platform: {namespaces: []}")),
        (String::new(), mesh("trustDomain: other.example")),
        (neighbour.clone(), neighbour + &shop("hosts: []")),
        (
            controllers.clone(),
            controllers + &shop("subjects: [{kind: User, name: bob}]"),
        ),
        (String::new(), shop("subjects: [{kind: User, name: alice}]")),
        (String::new(), shop("kinds: [Gateway.networking.istio.io]")),
        (
            String::new(),
            mesh("enrollment: [{istio-injection: enabled}]"),
        ),
        (
            shop(lenient),
            shop(&format!("{lenient}, egress: [api.example]")),
        ),
        (
            shop("rules: {route/timeout: {default: 5s}}"),
            shop("rules: {route/timeout: {default: 9s}}"),
        ),
        (
            shop("gateways: [{name: a/b, ports: [1]}]"),
            shop("gateways: [{name: a/b, ports: [1], hosts: [shop.example.com]}]"),
        ),
    ] {
        diff(&one, &other).exits(1).prints(WIDER);
        diff(&other, &one).exits(1).prints(WIDER);
    }
}

#[test]
fn a_new_claim_that_only_restricts_is_no_widening_until_it_goes() {
    let high = claim(
        "high",
        "security",
        "Secret",
        "fields: [$.data.a], onConflict: deny",
    );
    for new in [
        claim("new", "platform", "Service", "labels: [a]"),
        claim(
            "new",
            "data",
            "Deployment.apps",
            "fields: [$.spec.replicas]",
        ),
        claim(
            "new",
            "security",
            "Namespace",
            "labels: ['pod-security.kubernetes.io/*']",
        ),
        claim("new", "data", "VirtualService.networking.istio.io", ""),
        claim("new", "data", "Secret", "fields: [$.data]"),
        claim("new", "data", "Secret", "lifecycle: true"),
    ] {
        let (without, with) = (
            with_authorities(&high),
            with_authorities(&(high.clone() + &new)),
        );
        diff(&without, &with)
            .exits(0)
            .prints("| `Claim new` | `is new` |");
        diff(&with, &without)
            .exits(1)
            .prints("| `Claim new` | `is removed` |");
    }
}

#[test]
fn a_new_claim_that_lets_a_refused_write_through_says_how() {
    let low = claim(
        "low",
        "platform",
        "Secret",
        "fields: [$.data.a], annotations: ['*'], onConflict: deny",
    );
    let rule = document(
        "Rule",
        "own",
        "match: {kinds: [Secret]}, validations: [{expression: 'true', message: a}]",
    );
    let routes = "VirtualService.networking.istio.io";
    for (new, words) in [
        (
            claim("new", "security", "Secret", "fields: [$.data], mode: warn"),
            "gives security data[a], in place of low",
        ),
        (
            claim("new", "security", "Service", "labels: [a]"),
            "in place of zone/platform",
        ),
        (
            claim("new", "data", "Secret", "lifecycle: true"),
            "in place of low",
        ),
        (
            claim("new", "data", routes, "fields: [$.spec.hosts]"),
            "a rule refuses for spec.hosts passes",
        ),
        (
            claim("new", "data", "Secret", "fields: [$.type]"),
            "can satisfy custom/own",
        ),
        (
            claim(
                "new",
                "data",
                "Namespace",
                "labels: [a], default: {labels: {a: b}}",
            ),
            "a default of claim new",
        ),
    ] {
        let before = with_authorities(&(low.clone() + &rule));
        diff(&before, &(before.clone() + &new))
            .exits(1)
            .prints(words);
    }
}

#[test]
fn a_claim_may_grow_stricter_and_no_weaker() {
    let low = claim(
        "low",
        "data",
        "Secret",
        "fields: [$.data.a], onConflict: deny",
    );
    let with = |terms: &str| with_authorities(&(claim("high", "security", "Secret", terms) + &low));
    let strict = with("fields: [$.data.a, $.data.b], onConflict: deny");
    for weak in [
        "fields: [$.data.a], onConflict: deny",
        "fields: [$.data.a, $.data.b], onConflict: restore",
        "fields: [$.data.a, $.data.b], onConflict: deny, mode: warn",
    ] {
        diff(&with(weak), &strict)
            .exits(0)
            .prints("| `Claim high` | `changes` |");
        diff(&strict, &with(weak)).exits(1).prints(WIDER);
    }
}

#[test]
fn a_contact_is_no_grant() {
    diff("", &shop("contact: someone"))
        .exits(0)
        .prints("Of 0 changes");
}
