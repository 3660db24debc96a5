//! The GitHub Action's script, and the pre-commit hooks.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::support::{ROOT, binary};
use crate::{Folder, MESH, Run, TEAMS, assert_has, committed, items};

fn act(folder: &Folder, inputs: &[(&str, &str)]) -> Run {
    let path = format!(
        "{}:{}",
        Path::new(&binary()).parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );
    let mut script = Command::new(format!("{ROOT}/scripts/action"));
    script
        .current_dir(folder.path(""))
        .env("PATH", path)
        .env("GITHUB_STEP_SUMMARY", folder.path("summary.md"));
    script.envs(inputs.iter().copied()).output().unwrap().into()
}

#[test]
fn the_action_runs_each_command_that_has_its_input() {
    let folder = Folder::new();
    folder.write("old policy/mesh.yaml", MESH).write(
        "old policy/teams.yaml",
        TEAMS.replace("[shop.example.com]", "[]"),
    );
    folder.write("route.yaml", committed("examples/tutorial/route.yaml"));
    folder.write(
        "cases.yaml",
        "cases: [{as: shop/flux, in: payments, kind: Service, spec: {}}]",
    );
    let policy = ("POLICY", "policy\n");
    act(&folder, &[policy]).exits(0).prints("0 errors");
    act(&folder, &[policy, ("CASES", "cases.yaml")])
        .exits(1)
        .prints("title=test/failed");
    act(
        &folder,
        &[
            policy,
            ("MANIFESTS", "route.yaml"),
            ("WRITER", "system:serviceaccount:payments:flux"),
        ],
    )
    .exits(1)
    .prints("title=zone/tenant");
    act(&folder, &[policy, ("BASE", "old policy")]).exits(0);
    assert_has(
        &std::fs::read_to_string(folder.path("summary.md")).unwrap(),
        "hosts: shop.example.com",
    );
    act(
        &folder,
        &[policy, ("BASE", "old policy"), ("FAIL_ON_WIDENING", "true")],
    )
    .exits(1);

    let action: Value = serde_saphyr::from_str(&committed("action.yml")).unwrap();
    let step = items(&action["runs"]["steps"]).last().unwrap();
    step["env"]
        .as_object()
        .unwrap()
        .keys()
        .for_each(|name| assert_has(&committed("scripts/action"), name));
}

#[test]
fn each_hook_runs_with_its_own_arguments() {
    let folder = Folder::new();
    folder.run("init policies").exits(0);
    folder.run("init base").exits(0);
    let hooks: Value = serde_saphyr::from_str(&committed(".pre-commit-hooks.yaml")).unwrap();
    assert_eq!(items(&hooks).len(), 4);
    for hook in items(&hooks) {
        let words =
            Vec::from_iter(items(&hook["args"]).iter().map(|it| it.as_str().unwrap())).join(" ");
        folder
            .run(&format!(
                "{} {words}",
                hook["entry"]
                    .as_str()
                    .unwrap()
                    .strip_prefix("demarc ")
                    .unwrap()
            ))
            .exits(0);
    }
}
