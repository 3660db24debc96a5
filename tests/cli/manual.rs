//! The manual agrees with the program, and its links lead somewhere.

use std::collections::BTreeSet;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, iter};

use serde_json::Value;
use tempfile::TempDir;
use walkdir::{DirEntry, WalkDir};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const DEMARC: &str = env!("CARGO_BIN_EXE_demarc");

/// The addresses on which the manual starts a server.
const ADDRESSES: [&str; 2] = ["127.0.0.1:8443", "127.0.0.1:8080"];

#[test]
#[ignore = "needs curl and jq: run `make test`"]
fn console_blocks_show_what_their_commands_print() {
    assert!(!console_lines(&read("docs/tutorial.md")).is_empty());
    for page in pages() {
        let text = read(&page);
        let shown = console_lines(&text);
        if !shown.is_empty() {
            let printed = replay(&shown);
            assert!(
                printed.lines().eq(shown),
                "the commands of {} now print:\n{printed}",
                page.display()
            );
        }
    }
}

#[test]
fn generated_files_are_current() {
    let fresh = TempDir::new().unwrap();
    let script = Path::new(ROOT).join("scripts/reference");
    assert!(
        Command::new(script)
            .arg(fresh.path())
            .env("DEMARC", DEMARC)
            .status()
            .unwrap()
            .success()
    );
    for file in [
        "docs/reference/rules.md",
        "manifests/baseline/baseline.yaml",
        "schema/policy.json",
        "schema/cases.json",
    ] {
        assert!(
            read(fresh.path().join(file)) == read(file),
            "{file} is stale: run `scripts/reference`"
        );
    }
}

#[test]
fn the_reference_names_every_field_of_a_policy() {
    let schema: Value = serde_json::from_str(&read("schema/policy.json")).unwrap();
    let reference = read("docs/reference/policy.md")
        + &read("docs/reference/claims.md")
        + &read("docs/reference/custom-rules.md");
    for kind in schema["allOf"].as_array().unwrap() {
        for field in kind["then"]["properties"]["spec"]["properties"]
            .as_object()
            .unwrap()
            .keys()
        {
            let is_named = reference.contains(&format!("`{field}`"))
                || reference.contains(&format!("`{field}."));
            assert!(is_named, "the reference lacks the field {field}");
        }
    }
}

#[test]
fn relative_links_and_anchors_resolve() {
    let mut broken = Vec::new();
    for page in pages() {
        for link in relative_links(&read(&page)) {
            let (path, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if path.is_empty() {
                page.clone()
            } else {
                page.with_file_name(path)
            };
            if !target.exists() || !(anchor.is_empty() || anchors(&read(&target)).contains(anchor))
            {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "broken links:\n{}", broken.join("\n"));
}

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(Path::new(ROOT).join(path)).unwrap()
}

/// Every Markdown file of the repository.
fn pages() -> Vec<PathBuf> {
    let is_ours = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(name.starts_with('.') || name == "target")
    };
    let paths = WalkDir::new(ROOT)
        .into_iter()
        .filter_entry(is_ours)
        .map(|entry| entry.unwrap().into_path());
    paths
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .collect()
}

/// Pairs each line with the language of the code block that holds it, if one does. Fences are left out.
fn lines_by_block(page: &str) -> Vec<(Option<&str>, &str)> {
    let (mut block, mut lines) = (None, Vec::new());
    for line in page.lines() {
        match line.trim_start().strip_prefix("```") {
            Some(language) if block.is_none() => block = Some(language),
            Some(_) => block = None,
            None => lines.push((block, line)),
        }
    }
    lines
}

fn console_lines(page: &str) -> Vec<&str> {
    lines_by_block(page)
        .into_iter()
        .filter(|(block, _)| *block == Some("console"))
        .map(|(_, line)| line)
        .collect()
}

fn prose_lines(page: &str) -> impl Iterator<Item = &str> {
    lines_by_block(page)
        .into_iter()
        .filter(|(block, _)| block.is_none())
        .map(|(_, line)| line)
}

fn relative_links(page: &str) -> impl Iterator<Item = &str> {
    let links = prose_lines(page).flat_map(|line| line.split("](").skip(1));
    links
        .filter_map(|rest| rest.split(')').next())
        .filter(|link| !link.contains("://"))
}

/// The anchors that GitHub gives to a page's headings.
fn anchors(page: &str) -> BTreeSet<String> {
    let anchor = |heading: &str| {
        let title = heading
            .trim_start_matches('#')
            .trim()
            .to_lowercase()
            .replace(' ', "-");
        title
            .chars()
            .filter(|c| c.is_alphanumeric() || matches!(c, '-' | '_'))
            .collect()
    };
    prose_lines(page)
        .filter(|line| line.starts_with('#'))
        .map(anchor)
        .collect()
}

/// The commands of a transcript. Each starts with `$ `, and continues after a backslash.
fn commands(transcript: &[&str]) -> Vec<String> {
    let mut commands: Vec<String> = Vec::new();
    for line in transcript {
        match commands.last_mut() {
            Some(command) if command.ends_with('\\') => *command += &format!("\n{line}"),
            _ => commands.extend(line.strip_prefix("$ ").map(str::to_owned)),
        }
    }
    commands
}

/// Runs a transcript's commands in one shell, from the repository's root, and returns the transcript of that run.
fn replay(transcript: &[&str]) -> String {
    // Both listeners are open at once, so that the two ports differ.
    let free_addresses = ADDRESSES
        .map(|_| TcpListener::bind("127.0.0.1:0").unwrap())
        .map(|it| it.local_addr().unwrap().to_string());
    let mut script =
        "exec 2>&1\ntrap '{ kill -KILL $(jobs -p); wait; } 2>/dev/null' EXIT\n".to_owned();
    for mut command in commands(transcript) {
        script += &format!("cat <<'END'\n$ {command}\nEND\n");
        for (shown, free) in iter::zip(ADDRESSES, &free_addresses) {
            command = command.replace(shown, free);
        }
        script += &format!("{command}\n");
    }

    let scratch = TempDir::new().unwrap();
    let path = format!(
        "{}:{}",
        Path::new(DEMARC).parent().unwrap().display(),
        env::var("PATH").unwrap()
    );
    let mut shell = Command::new("bash");
    shell
        .args(["-c", &script])
        .current_dir(ROOT)
        .stdin(Stdio::null());
    shell
        .env_clear()
        .env("PATH", path)
        .env("TMPDIR", scratch.path());
    String::from_utf8(shell.output().unwrap().stdout).unwrap()
}
