//! The commands that read files, on a mesh with both modes.

use crate::{Folder, assert_lacks, committed};

const BOTH_MODES: &str = "[{istio-injection: enabled}, {istio.io/dataplane-mode: ambient}]";

fn folder(objects: &str) -> Folder {
    let policy = committed("tests/cases/ambient/policy/policy.yaml");
    let folder = Folder::new();
    folder
        .write("both/policy.yaml", &policy)
        .write(
            "base/policy.yaml",
            policy.replace(BOTH_MODES, "[{istio-injection: enabled}]"),
        )
        .write(
            "objects.yaml",
            committed(&format!("tests/cases/ambient/objects/{objects}")),
        );
    folder
}

#[test]
fn diff_says_what_a_move_would_stop() {
    folder("moves.yaml")
        .run("diff --base base --policy both objects.yaml")
        .exits(0)
        .prints("### What stops holding if a namespace changes its mode")
        .prints("after a move, in AuthorizationPolicy books/no-admin")
        .prints("after a move, in HTTPRoute books-routes/slow: in ambient mode this route and its timeouts do nothing")
        .prints("AuthorizationPolicy istio-system/no-debug no longer hold")
        .prints("only a NetworkPolicy does");
}

#[test]
fn diff_rehearses_no_move_that_was_already_possible() {
    let run = folder("moves.yaml").run("diff --base both --policy both objects.yaml");
    assert_lacks(&run.stdout, "changes its mode");
}

#[test]
fn a_narrower_egress_may_admit_a_neighbours_entry() {
    let folder = folder("moves.yaml");
    let policy = committed("tests/cases/ambient/policy/policy.yaml");
    folder.write(
        "narrower/policy.yaml",
        policy.replace("[api.partner.example, ", "["),
    );
    folder
        .run("diff --base both --policy narrower --grants-only --fail-on-widening")
        .exits(1)
        .prints("ServiceEntry");
}

#[test]
fn check_and_map_take_the_mode_from_the_namespace_among_the_files() {
    let folder = folder("pods.yaml");
    for command in [
        "check objects.yaml",
        "map --repo platform=objects.yaml -o json",
    ] {
        let run = folder.run(&format!("{command} --policy both")).exits(1);
        let refusals = run.stdout.matches("1337 is the proxy's own id").count();
        assert_eq!(
            refusals, 2,
            "one pod has a sidecar by its namespace, and one by its label: {}",
            run.stdout
        );
    }
}

#[test]
fn check_only_warns_where_it_was_not_given_the_namespace() {
    let pod = "apiVersion: v1\nkind: Pod\n\
        metadata: {name: web, namespace: books, labels: {sidecar.istio.io/inject: \"false\"}}\n";
    folder("pods.yaml")
        .pipe("check --policy both -", pod)
        .exits(0)
        .prints("will be refused unless this namespace is in ambient mode");
}

#[test]
fn policies_on_a_shared_waypoint_count_against_the_budget() {
    let ports = Vec::from_iter((1..=60).map(|port| format!("{{name: http-{port}, port: {port}}}")));
    let callers = Vec::from_iter((0..300).map(|number| format!("team-{number}")));
    let objects = |labels: &str| {
        format!(
            "apiVersion: v1\nkind: Service\n\
             metadata: {{name: cart, namespace: books, labels: {{{labels}}}}}\n\
             spec: {{ports: [{}]}}\n---\n\
             apiVersion: security.istio.io/v1\nkind: AuthorizationPolicy\n\
             metadata: {{name: callers, namespace: books}}\n\
             spec:\n  targetRefs: [{{kind: Service, group: \"\", name: cart}}]\n  \
             rules: [{{from: [{{source: {{namespaces: [{}]}}}}]}}]\n",
            ports.join(", "),
            callers.join(", ")
        )
    };
    let folder = folder("pods.yaml");
    let shared = objects("istio.io/use-waypoint: shared, istio.io/use-waypoint-namespace: edge");
    folder
        .pipe("check --policy both -", shared)
        .exits(1)
        .prints("its rules, on 60 ports of a shared waypoint");
    folder
        .pipe(
            "check --policy both -",
            objects("istio.io/use-waypoint: own"),
        )
        .exits(0);
}
