//! `demarc diff` on files.

use crate::example::{claim, example, object};
use crate::{Folder, assert_lacks, committed};

const DIFF: &str = "diff --base base --policy policy application";

/// The example, with its policy in `base/` and, with `from` replaced, in `policy/`.
fn changed(from: &str, to: &str) -> Folder {
    let folder = example();
    for name in ["mesh.yaml", "teams.yaml", "claims.yaml"] {
        let text = committed(&format!("examples/estate/policy/{name}"));
        folder
            .write(&format!("base/{name}"), &text)
            .write(&format!("policy/{name}"), text.replace(from, to));
    }
    folder
}

#[test]
fn the_same_policy_changes_nothing() {
    assert_eq!(
        changed("", "").run(DIFF).exits(0).stdout,
        "## Policy change\n\nOn 6 objects: 0 newly refused, 0 newly admitted, 0 fields with another owner.\n"
    );
}

#[test]
fn lists_what_is_newly_refused_and_newly_admitted() {
    let (folder, row) = (
        changed("[shop.example.com]", "[store.example.com]"),
        "| `VirtualService shop/web` | `isolation/host` | `spec.hosts[0]` |",
    );
    folder
        .run(DIFF)
        .exits(1)
        .prints("1 newly refused, 0 newly admitted")
        .prints("### Newly refused")
        .prints(row);
    let back = folder
        .run("diff --base policy --policy base application")
        .exits(0);
    back.prints("0 newly refused, 1 newly admitted")
        .prints(&format!("{row} `deny → nothing` |"));
}

#[test]
fn a_lost_default_is_a_new_refusal() {
    changed("{default: 15s}", "{max: 1m}")
        .run(DIFF)
        .exits(1)
        .prints("| `route/timeout` | `spec.http[1].timeout` |");
}

#[test]
fn a_new_warning_refuses_nothing() {
    let run = changed("{default: 15s}", "{mode: warn}").run(DIFF).exits(0);
    run.prints("### Warnings, records and patches")
        .prints("`patch → warn`");
}

#[test]
fn lists_fields_that_change_owner_whether_set_or_not() {
    let folder = changed("authority: security", "authority: platform");
    let spec = "{authority: data, match: {kinds: [ConfigMap]}, lifecycle: true, fields: [$.data.name, $.data.port]}";
    folder.write("policy/new.yaml", claim("database", spec));
    let run = folder
        .run(DIFF)
        .exits(0)
        .prints("4 fields with another owner");
    run.prints(
        "| `metadata.labels[pod-security.kubernetes.io/enforce]` | `security` | `platform` | `Namespace shop` |",
    )
    .prints("| `data[name]` | `nobody` | `data` | `ConfigMap shop/database` |")
    .prints("| `data[port]` | `nobody` | `data` |")
    .prints("| `(lifecycle)` | `nobody` | `data` |");
}

#[test]
fn a_namespace_that_leaves_its_zone_changes_owner() {
    let run = changed("namespaces: [shop]", "namespaces: [store]")
        .run(DIFF)
        .exits(1);
    run.prints("| `(zone)` | `shop` | `nobody` |")
        .prints("`zone/unassigned`");
}

#[test]
fn a_large_change_fits_a_comment_and_holds_no_markup() {
    let folder = changed("[shop.example.com]", "[store.example.com]");
    let route = |n: usize| {
        object(
            "networking.istio.io/v1",
            "VirtualService",
            &format!("'a|`@b-{n}'"),
            "spec: {hosts: [shop.example.com]}",
        )
    };
    folder.write(
        "application/many.yaml",
        (0..500).map(route).collect::<String>(),
    );
    let run = folder
        .run(DIFF)
        .exits(1)
        .prints("501 newly refused")
        .prints(" more.\n");
    assert!(
        run.prints("| `VirtualService shop/a\\|'@b-0` |")
            .stdout
            .len()
            < 65_536
    );
}

#[test]
fn unreadable_input_is_never_a_clean_result() {
    let folder = changed("", "");
    folder.write(
        "application/broken.yaml",
        object(
            "v1",
            "Secret",
            "broken",
            "stringData: {hunter2: a, hunter2: b}",
        ),
    );
    let run = folder
        .run(DIFF)
        .exits(2)
        .prints("### Incomplete")
        .prints("application/broken.yaml:5");
    assert_lacks(&run.stdout, "hunter2");
    folder
        .run("diff --base nowhere --policy policy application")
        .exits(2)
        .complains("nowhere");
}

#[test]
fn an_empty_key_in_metadata_hides_no_label() {
    let owned_by = |team: &str| {
        let spec = format!(
            "{{authority: {team}, match: {{kinds: [ConfigMap], selector: {{matchLabels: {{a: b}}}}}}, fields: [$.data.x]}}"
        );
        format!("{{apiVersion: demarc.dev/v1, kind: Claim, metadata: {{name: x}}, spec: {spec}}}")
    };
    let folder = changed("", "");
    folder
        .write("base/x.yaml", owned_by("platform"))
        .write("policy/x.yaml", owned_by("security"));
    for empty in [
        "",
        "annotations: ",
        "annotations: {c: }",
        "ownerReferences: ",
        "uid: ",
    ] {
        let manifest = format!(
            "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: x\n  labels: {{a: b}}\n  {empty}\ndata: {{x: z}}\n"
        );
        folder
            .write("x.yaml", manifest)
            .run("diff --base base --policy policy x.yaml")
            .exits(0)
            .prints("2 fields with another owner");
    }
}
