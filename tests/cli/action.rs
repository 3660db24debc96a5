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
    let untimed = "{apiVersion: networking.istio.io/v1, kind: VirtualService, metadata: {name: web}, \
        spec: {hosts: [web], http: [{route: [{destination: {host: web}}]}]}}";
    folder
        .write("head/web.yaml", untimed)
        .write("main/web.yaml", untimed);
    let in_shop = [policy, ("MANIFESTS", "head"), ("NAMESPACE", "shop")];
    act(&folder, &in_shop)
        .exits(1)
        .prints("title=route/timeout");
    act(&folder, &[&in_shop[..], &[("OLD", "main")]].concat()).exits(0);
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

/// Commits all of the folder, which becomes a repository if it is none.
fn commit(folder: &Folder) {
    let identity = "-c user.name=test -c user.email=test@example.com -c commit.gpgsign=false";
    for command in [
        "init -q",
        "add -A",
        &format!("{identity} commit -q --allow-empty -m test"),
    ] {
        let mut git = Command::new("git");
        git.current_dir(folder.path("")).args(command.split(' '));
        assert!(git.status().unwrap().success());
    }
}

#[test]
fn diff_takes_the_earlier_policy_from_git() {
    let folder = Folder::new();
    folder.write(
        "policy/teams.yaml",
        TEAMS.replace("[shop.example.com]", "[]"),
    );
    commit(&folder);
    let diff = |flags: &str| folder.run(&format!("diff --grants-only --fail-on-widening {flags}"));
    diff("--policy policy --since HEAD").exits(0);
    folder.write("policy/teams.yaml", TEAMS);
    diff("--policy policy --since HEAD")
        .exits(1)
        .prints("hosts: shop.example.com");
    diff("--policy policy --since absent")
        .exits(2)
        .complains("absent");
    folder
        .write("new/mesh.yaml", MESH)
        .write("new/teams.yaml", TEAMS);
    diff("--policy new --since HEAD")
        .exits(1)
        .complains("nothing to compare");
}

#[test]
fn each_hook_runs_with_its_own_arguments() {
    let folder = Folder::new();
    folder.run("init policies").exits(0);
    commit(&folder);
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
