use crate::{Folder, assert_has, committed};

#[test]
fn lists_each_rule_with_its_default_mode() {
    let list = Folder::new().run("explain").exits(0).stdout;
    let rows: Vec<Vec<&str>> = list
        .lines()
        .map(|line| line.split_whitespace().take(2).collect())
        .collect();
    for row in [
        ["zone/platform", "enforce"],
        ["zone/unknown-writer", "audit"],
        ["route/subsets", "warn"],
    ] {
        assert!(rows.contains(&row.to_vec()), "{row:?} is not in:\n{list}");
    }
}

#[test]
fn explains_a_rule_with_its_kinds_and_parameters() {
    let run = Folder::new().run("explain route/timeout").exits(0);
    run.prints("## route/timeout\n")
        .prints("Reads: VirtualService, HTTPRoute.")
        .prints("| `max` | `1h` |");
}

#[test]
fn accepts_an_id_as_a_denial_shows_it() {
    Folder::new()
        .run("explain [route/grpc]")
        .exits(0)
        .prints("## route/grpc\n");
}

#[test]
fn a_glob_explains_just_the_rules_that_it_matches() {
    let pages = Folder::new()
        .run("explain baseline/authz-*")
        .exits(0)
        .stdout;
    let titles: Vec<&str> = pages
        .lines()
        .filter_map(|line| line.strip_prefix("## "))
        .collect();
    assert_eq!(titles, ["baseline/authz-scope", "baseline/authz-source"]);
}

#[test]
fn rejects_an_unknown_rule_with_the_nearest() {
    let run = Folder::new().run("explain route/timout").exits(2);
    assert_has(
        &run.stderr,
        "unknown rule \"route/timout\". Did you mean `route/timeout`?",
    );
    assert_eq!(run.stdout, "");
}

#[test]
fn the_committed_page_of_rules_is_current() {
    let page = Folder::new().run("explain --markdown").exits(0).stdout;
    assert!(
        page == committed("docs/reference/rules.md"),
        "run `scripts/reference`"
    );
}

#[test]
fn explains_the_warning_of_check_as_it_is_printed_and_by_glob() {
    for typed in ["[check/dropped-key]", "check/*"] {
        Folder::new()
            .run(&format!("explain {typed}"))
            .exits(0)
            .prints("## check/dropped-key");
    }
}

#[test]
fn prints_an_integration_as_it_is_built_in() {
    let folder = Folder::new();
    for typed in ["integration/metallb", "integration/metallb/pool"] {
        assert_eq!(
            folder.run(&format!("explain {typed}")).exits(0).stdout,
            committed("integrations/metallb.yaml")
        );
    }
    folder
        .run("explain integration/metalb")
        .exits(2)
        .complains("Did you mean `metallb`?");
    let files = std::fs::read_dir(format!("{}/integrations", crate::support::ROOT))
        .unwrap()
        .count();
    assert_eq!(
        folder
            .run("explain integrations")
            .exits(0)
            .stdout
            .lines()
            .count(),
        files
    );
}
