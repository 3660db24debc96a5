//! What `demarc diff` says of grants, with no cluster.

use crate::{Folder, MESH, Run, TEAMS};

const WIDER: &str = "### May allow more";

fn document(kind: &str, name: &str, spec: &str) -> String {
    format!("---\n{{apiVersion: demarc.dev/v1, kind: {kind}, metadata: {{name: {name}}}, spec: {{{spec}}}}}\n")
}

/// Each side is the usual policy, with these documents as a second folder.
fn diff(before: &str, after: &str) -> Run {
    let folder = Folder::new();
    folder.write("base/mesh.yaml", MESH).write("base/teams.yaml", TEAMS);
    folder.write("before/a.yaml", before).write("after/a.yaml", after);
    folder.run("diff --base base --base before --policy policy --policy after --grants-only --fail-on-widening")
}

fn shop(spec: &str) -> String {
    document("Tenant", "shop", spec)
}

fn exception(spec: &str) -> String {
    document("Exception", "old", &format!("reason: old, {spec}"))
}

#[test]
fn lists_the_widest_first() {
    let after = shop("egress: [api.example, '*.cdn.example', '*', 0.0.0.0/0], hosts: []")
        + &exception("rules: ['*'], authorities: [shop]");
    let report = diff("", &after).exits(1).prints("Of 6 changes to the grants, **5 may allow more**").stdout;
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
        order.map(|words| report.find(words).unwrap_or_else(|| panic!("{words}: {report}"))).is_sorted(),
        "{report}"
    );
}

#[test]
fn each_of_these_is_wider_one_way_and_not_the_other() {
    let mesh = |spec: &str| document("Mesh", "test", spec);
    let rule = document("Rule", "own", "match: {kinds: [Service]}, validations: [{expression: 'true', message: a}]");
    let for_shop = "rules: [route/grpc], authorities: [shop]";
    for (narrow, wide) in [
        (shop("egress: [a.cdn.example]"), shop("egress: ['*.cdn.example']")),
        (shop("hosts: [{host: shop.example.com, paths: [/a]}]"), String::new()),
        (String::new(), shop("kinds: [Sidecar.networking.istio.io]")),
        (String::new(), shop("subjects: [{kind: User, name: alice}]")),
        (String::new(), shop("ownNamespaces: shared")),
        (String::new(), shop("rules: {isolation/host: {mode: warn}}")),
        (String::new(), shop("rules: {route/timeout: {max: 1h}}")),
        (String::new(), mesh("rules: {'baseline/*': {mode: audit}}")),
        (String::new(), mesh("controllers: [{kind: Group, name: admins}]")),
        (rule, String::new()),
        (String::new(), exception(for_shop)),
        (
            exception(&format!("{for_shop}, expires: 2030-01-01")),
            exception(&format!("{for_shop}, expires: 2031-01-01")),
        ),
        (exception(&format!("{for_shop}, match: {{names: [a]}}")), exception(for_shop)),
        (exception(for_shop), exception(&format!("{for_shop}, subjects: [{{kind: User, name: alice}}]"))),
    ] {
        diff(&narrow, &wide).exits(1).prints(WIDER);
        diff(&wide, &narrow).exits(0).prints("**0 may allow more**").prints("### Allows no more");
    }
}

#[test]
fn each_of_these_may_allow_more_both_ways() {
    let mesh = |spec: &str| document("Mesh", "test", spec);
    let neighbour = document("Tenant", "wide", "namespaces: [wide], hosts: ['*.example.com']");
    let controllers = mesh("controllers: [{kind: Group, name: admins}]");
    let claim = |mode: &str| {
        document(
            "Claim",
            "a",
            &format!("authority: platform, match: {{kinds: [Service]}}, labels: [a], mode: '{mode}'"),
        )
    };
    for (one, other) in [
        (String::new(), shop("namespaces: ['shop*', more]")),
        (String::new(), mesh("integrations: [external-dns]")),
        (String::new(), mesh("platform: {namespaces: []}")),
        (String::new(), mesh("trustDomain: other.example")),
        (neighbour.clone(), neighbour + &shop("hosts: []")),
        (controllers.clone(), controllers + &shop("subjects: [{kind: User, name: bob}]")),
        (claim("off"), claim("enforce")),
    ] {
        diff(&one, &other).exits(1).prints(WIDER);
        diff(&other, &one).exits(1).prints(WIDER);
    }
}

#[test]
fn a_claim_that_comes_or_goes_gives_someone_more() {
    let claim = document("Claim", "labels", "authority: platform, match: {kinds: [Service]}, labels: [a]");
    diff("", &claim).exits(1).prints("| `Claim labels` | `is new` |");
    diff(&claim, "").exits(1).prints("| `Claim labels` | `is removed` |");
}

#[test]
fn a_contact_is_no_grant() {
    diff("", &shop("contact: someone")).exits(0).prints("Of 0 changes");
}
