//! The commands that describe demarc itself.

use crate::{Folder, assert_has, committed};

#[test]
fn help_names_each_command_and_the_exit_statuses() {
    let folder = Folder::new();
    let help = folder.run("--help").exits(0).prints("Exit status: 0");
    for command in [
        "serve",
        "check",
        "lint",
        "who",
        "explain",
        "registration",
        "schema",
        "completions",
    ] {
        assert_has(&help.stdout, &format!("\n  {command} "));
        folder
            .run(&format!("{command} --help"))
            .exits(0)
            .prints(&format!("Usage: demarc {command}"));
    }
}

#[test]
fn prints_its_version() {
    assert_eq!(
        Folder::new().run("--version").exits(0).stdout,
        format!("demarc {}\n", env!("CARGO_PKG_VERSION"))
    );
}

#[test]
fn completions_know_the_commands_and_their_flags() {
    for shell in ["bash", "zsh", "fish"] {
        Folder::new()
            .run(&format!("completions {shell}"))
            .exits(0)
            .prints("registration")
            .prints("no-prune");
    }
}

#[test]
fn the_committed_schema_is_current() {
    let schema = Folder::new().run("schema").exits(0).stdout;
    assert!(
        schema == committed("schema/policy.json"),
        "run `demarc schema > schema/policy.json`"
    );
}
