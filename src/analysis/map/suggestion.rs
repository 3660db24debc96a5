//! Claims to paste into the policy, for a boundary that is only assumed.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::analysis::draft::document;
use crate::digest::sha256;
use crate::k8s::pattern::{self, Pattern, Segment};
use crate::k8s::{ObjectId, kinds};
use crate::policy::{Policy, TeamId};

/// Gives each of `fields` to the team beside it. With none, the highest of `teams` gets the
/// lifecycle.
pub fn suggest(
    policy: &Policy,
    id: &ObjectId,
    teams: &BTreeSet<TeamId>,
    mut fields: Vec<(TeamId, &Pattern)>,
) -> String {
    let mut lists: BTreeMap<TeamId, BTreeMap<&str, BTreeSet<String>>> = BTreeMap::new();
    // A claim cannot name a position, so it takes the whole list. The highest team that has a part
    // in it gets it.
    fields.sort_by_key(|(team, _)| (policy.team(*team).rank, *team));
    let mut given = BTreeSet::new();
    for (team, field) in fields {
        let path: Vec<Segment> = field
            .iter()
            .take_while(|segment| !matches!(segment, Segment::Index(_)))
            .cloned()
            .collect();
        if !given.insert(json_path(&path)) {
            continue;
        }
        let (list, item) = match pattern::leading_names(&path).as_slice() {
            ["metadata", "labels", key] => ("labels", (*key).to_owned()),
            ["metadata", "annotations", key] => ("annotations", (*key).to_owned()),
            _ => ("fields", json_path(&path)),
        };
        lists
            .entry(team)
            .or_default()
            .entry(list)
            .or_default()
            .insert(item);
    }
    let mut claims: Vec<String> = lists
        .into_iter()
        .map(|(team, lists)| claim(policy, id, team, &parts(lists)))
        .collect();
    if claims.is_empty() {
        let highest = policy
            .highest(teams)
            .map_or(policy.platform, |team| team.id);
        claims.push(claim(policy, id, highest, "  lifecycle: true\n"));
    }
    claims.concat()
}

/// Every string is written as JSON, which is YAML too, so that no name is read as syntax.
fn claim(policy: &Policy, id: &ObjectId, team: TeamId, parts: &str) -> String {
    let team = &policy.team(team).name;
    let kind = id.kind();
    let namespace =
        Some(id.namespace.as_str()).filter(|it| !it.is_empty() && kind != kinds::NAMESPACE);
    let words: Vec<&str> = [
        Some(team.as_str()),
        Some(kind.name),
        namespace,
        Some(&id.name),
    ]
    .into_iter()
    .flatten()
    .collect();
    let base = words
        .join("-")
        .to_lowercase()
        .replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let is_plain = |word: &&str| {
        *word == kind.name
            || word
                .bytes()
                .all(|it| it.is_ascii_lowercase() || it.is_ascii_digit())
    };
    let is_unique = words.iter().all(is_plain)
        && base.len() <= 230
        && kind.is_known()
        && kind != kinds::GATEWAY;
    let mut base: String = base.chars().take(230).collect();
    // `db.conf` and `db-conf` read the same by now.
    if !is_unique {
        let digest = sha256(format!("{team} {kind} {id}").as_bytes());
        base = format!(
            "{base}-{}",
            digest.get(digest.len() - 8..).unwrap_or_default()
        );
    }
    let mut name = base.clone();
    let mut number = 1_u32;
    while policy
        .claims
        .documents
        .iter()
        .any(|claim| claim.name == name)
    {
        number += 1;
        name = format!("{base}-{number}");
    }
    let namespaces = namespace
        .map(|namespace| format!("    namespaces: [{}]\n", json!(namespace)))
        .unwrap_or_default();
    let team = json!(team);
    let kind = json!(kind.to_string());
    let object = json!(id.name);
    let spec = format!(
        "  authority: {team}\n  match:\n    kinds: [{kind}]\n\
         {namespaces}    names: [{object}]\n{parts}"
    );
    document("Claim", &name, &spec)
}

fn json_path(path: &[Segment]) -> String {
    format!("${}", path.iter().map(step).collect::<String>())
}

/// The lines of a Claim's `spec` that say what it covers.
fn parts(lists: BTreeMap<&str, BTreeSet<String>>) -> String {
    let mut lines = String::new();
    for (key, items) in lists {
        lines += &format!("  {key}:\n");
        for item in items {
            lines += &format!("    - {}\n", json!(item));
        }
    }
    // Whoever creates the object could not, if it had to leave these out.
    lines + "  onCreate: allow\n"
}

/// A string as JSONPath quotes it.
fn literal(text: &str) -> String {
    let json = json!(text).to_string();
    let inside = json.get(1..json.len() - 1).unwrap_or_default();
    format!("'{}'", inside.replace("\\\"", "\"").replace('\'', "\\'"))
}

fn step(segment: &Segment) -> String {
    match segment {
        Segment::Key(key)
            if key.as_str().starts_with(char::is_alphabetic)
                && key.as_str().chars().all(char::is_alphanumeric) =>
        {
            format!(".{key}")
        }
        Segment::Key(key) => format!("[{}]", literal(key.as_str())),
        Segment::Where(_, Value::String(name)) => format!("[?@.name=={}]", literal(name)),
        _ => "[*]".to_owned(),
    }
}
