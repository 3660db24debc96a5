//! Holds `src/` to the layout that contributing/architecture.md describes.

use std::collections::{BTreeMap, BTreeSet};

/// A module imports only from those before it.
const MODULES: &str = "text glob digest k8s source expression mesh gitops policy baseline engine admission cluster inventory analysis output server cli";

/// Each file's module path, such as `engine::rule`, and its code without comments and unit tests.
fn files() -> BTreeMap<String, String> {
    let root = concat!(env!("CARGO_MANIFEST_DIR"), "/src/");
    let mut files = BTreeMap::new();
    for entry in walkdir::WalkDir::new(root).into_iter().map(Result::unwrap) {
        let Some(name) = entry
            .path()
            .to_str()
            .unwrap()
            .strip_prefix(root)
            .unwrap()
            .strip_suffix(".rs")
        else {
            continue;
        };
        let text = std::fs::read_to_string(entry.path()).unwrap();
        let lines = text.lines().take_while(|line| *line != "#[cfg(test)]");
        let code: Vec<&str> = lines
            .filter(|line| !line.trim_start().starts_with("//"))
            .collect();
        if !matches!(name, "lib" | "main") {
            files.insert(name.replace('/', "::"), code.join("\n"));
        }
    }
    files
}

/// The paths that the text starts with: `a::{b, c::d}` gives `a::b` and `a::c::d`.
fn expand(text: &mut &str) -> Vec<String> {
    let end = text
        .find(|c: char| !c.is_alphanumeric() && !"_:".contains(c))
        .unwrap_or(text.len());
    let (head, rest) = text.split_at(end);
    *text = rest;
    if !(head.ends_with("::") && rest.starts_with('{')) {
        return vec![head.to_owned()];
    }
    let mut paths = Vec::new();
    while !text.starts_with('}') {
        *text = text[1..].trim_start();
        paths.extend(
            expand(text)
                .into_iter()
                .filter(|tail| !tail.is_empty())
                .map(|tail| format!("{head}{tail}")),
        );
        *text = &text[text.find([',', '}']).unwrap()..];
    }
    *text = &text[1..];
    paths
}

/// For each file, the files that it names.
fn imports() -> BTreeMap<String, BTreeSet<String>> {
    let files = files();
    let mut graph = BTreeMap::new();
    for (module, code) in &files {
        let mut named = BTreeSet::new();
        let starts = ["crate::", "super::", "self::"]
            .into_iter()
            .flat_map(|word| code.match_indices(word));
        for (start, _) in starts.filter(|(start, _)| !code[..*start].ends_with("::")) {
            for path in expand(&mut &code[start..]) {
                let mut absolute: Vec<&str> = module.split("::").collect();
                for segment in path.split("::") {
                    match segment {
                        "crate" => absolute.clear(),
                        "super" => drop(absolute.pop()),
                        "self" => {}
                        name => absolute.push(name),
                    }
                }
                let mut prefixes = (1..=absolute.len())
                    .rev()
                    .map(|length| absolute[..length].join("::"));
                named.extend(
                    prefixes
                        .find(|prefix| files.contains_key(prefix))
                        .filter(|file| file != module),
                );
            }
        }
        graph.insert(module.clone(), named);
    }
    graph
}

#[test]
fn imports_point_only_to_earlier_modules() {
    let rank = |file: &str| {
        let top = file.split("::").next().unwrap();
        MODULES
            .split(' ')
            .position(|name| name == top)
            .unwrap_or_else(|| panic!("{top} is not in the layout"))
    };
    let graph = imports();
    assert!(
        graph["cli::check"].contains("analysis::check"),
        "the imports were not read"
    );
    for (file, named) in &graph {
        for other in named {
            assert!(rank(other) <= rank(file), "{file} imports {other}");
        }
    }
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let mut graph = imports();
    // What is left, once every file that imports nothing or that nothing imports is gone, lies on a circle.
    loop {
        let before = graph.clone();
        graph.retain(|file, named| {
            named.iter().any(|other| before.contains_key(other))
                && before.values().any(|others| others.contains(file))
        });
        if graph.len() == before.len() {
            break;
        }
    }
    assert!(graph.is_empty(), "a circle among {:#?}", graph.keys());
}

#[test]
fn only_the_command_line_uses_clap() {
    for (file, code) in files() {
        assert!(
            file.starts_with("cli") || !code.contains("clap"),
            "{file} uses clap"
        );
    }
}
