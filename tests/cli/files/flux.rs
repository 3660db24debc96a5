//! `check` against what Flux's controllers stored, which `tests/e2e/record-flux` records.

use std::path::Path;

use serde_json::{Value, json};

use crate::check::findings;
use crate::support::ROOT;
use crate::{Folder, MESH, committed};

/// The loops and sources in the two `root.yaml`, which no loop applies.
const STARTED_BY_HAND: usize = 6;

/// Each field of `value`, as CEL that names it and holds if the object has the same.
fn expectations(field: &str, value: &Value, all: &mut Vec<String>) {
    match value.as_object() {
        Some(map) if field.matches('[').count() < 3 => {
            all.push(format!("size({field}) == {}", map.len()));
            for (key, entry) in map {
                expectations(&format!("{field}[{}]", json!(key)), entry, all);
            }
        }
        _ => all.push(format!("{field} == {value}")),
    }
}

/// A Rule that finds each difference from a stored object, and says `judged` if it is asked at all.
fn rule(index: usize, stored: &Value, writers: &Value) -> String {
    let metadata = &stored["metadata"];
    let namespace = metadata["namespace"].as_str().unwrap_or_default();
    let mut all = vec![format!(
        "request.userInfo.username == {}",
        writers[namespace]
    )];
    expectations("object", stored, &mut all);
    let mut validations = vec![json!({"expression": "false", "message": "judged"})];
    validations.extend(
        all.iter()
            .map(|it| json!({"expression": it, "message": it})),
    );
    let mut kind = stored["kind"].as_str().unwrap().to_owned();
    if let Some((group, _)) = stored["apiVersion"].as_str().unwrap().split_once('/') {
        kind = format!("{kind}.{group}");
    }
    json!({
        "apiVersion": "demarc.dev/v1", "kind": "Rule", "metadata": {"name": format!("stored-{index}")},
        "spec": {"match": {"kinds": [kind], "names": [metadata["name"]]}, "validations": validations},
    })
    .to_string()
}

#[test]
#[ignore = "needs kubectl and helm: run `make test`"]
fn check_judges_the_objects_that_flux_stores_as_the_accounts_that_write_them() {
    let writers: Value = serde_json::from_str(&committed("tests/flux/writers.json")).unwrap();
    let stored = committed("tests/flux/stored.jsonl");
    let folder = Folder::new();
    folder.write(
        "policy/mesh.yaml",
        format!("{MESH}  provenance: {{fluxAccount: default}}\n"),
    );
    for (index, line) in stored.lines().enumerate() {
        let object = serde_json::from_str(line).unwrap();
        folder.write(
            &format!("policy/{index}.yaml"),
            rule(index, &object, &writers),
        );
    }
    let check = |format: &str| {
        let mut command = folder.command(&format!("check --policy policy -o {format}"));
        let repositories =
            ["features", "ignores"].map(|it| Path::new(ROOT).join("tests/flux").join(it));
        crate::Run::from(command.args(repositories).output().unwrap()).exits(1)
    };
    let mut found = findings(&check("json"), &["rule", "object", "message"]);
    found.retain(|it| it.starts_with("custom/"));
    let (judged, different): (Vec<_>, Vec<_>) =
        found.into_iter().partition(|it| it.ends_with(" judged"));
    assert!(different.is_empty(), "{}", different.join("\n"));
    for (index, line) in stored.lines().enumerate() {
        let rule = format!("custom/stored-{index} ");
        assert_eq!(
            judged.iter().filter(|it| it.starts_with(&rule)).count(),
            1,
            "{line}"
        );
    }
    check("human").prints(&format!(
        "Checked {} objects",
        stored.lines().count() + STARTED_BY_HAND
    ));
}
