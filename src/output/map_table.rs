//! The map for a terminal.

use super::table::table;
use crate::analysis::map::Map;
use crate::analysis::map::{Boundary, Declarer, FieldView, MappedObject, Owner};
use crate::text::{counted, listed, one_line};

pub fn render(map: &Map<'_>) -> String {
    let authorities: Vec<&str> = map.authorities().map(|team| team.name).collect();
    let mut text = format!("Precedence: {} > tenants\n\n", authorities.join(" > "));
    text += &table(
        ["OBJECT", "BOUNDARY", "DECLARED BY", "LIFECYCLE"],
        map.objects.iter().map(object_row),
        "",
    );
    for entry in map
        .objects
        .iter()
        .filter(|entry| entry.boundary != Boundary::None)
    {
        text += &format!("\n{} ({})\n", one_line(&entry.object), entry.boundary);
        text += &table(
            ["FIELD", "OWNER", "MERGED VALUE", "DECLARED"],
            entry.fields.iter().map(field),
            "  ",
        );
        if let Some(claim) = &entry.suggested_claim {
            text += &format!(
                "  No claim decides. To declare this boundary, add to the policy:\n{claim}"
            );
        }
    }
    if !map.findings.is_empty() {
        text += "\nFindings\n";
    }
    for row in &map.findings {
        let subject = format!("{} {}", row.object, row.path);
        let subject = one_line(subject.trim_end());
        let message = one_line(row.message);
        text += &format!("  {:<5} [{}] {subject}: {message}\n", row.action, row.rule);
    }
    if !map.unread_teams.is_empty() {
        text += &format!(
            "\nNo manifests were given for {}, so what they declare is missing.\n",
            listed(&map.unread_teams)
        );
    }
    let declared = map.with(Boundary::Declared).count();
    let assumed = map.with(Boundary::Assumed).count();
    let objects = counted(map.objects.len(), "object");
    let findings = counted(map.findings.len(), "finding");
    text + &format!(
        "\n{objects}: {declared} declared and {assumed} assumed boundaries, {findings}.\n"
    )
}

fn field(field: &FieldView) -> [String; 4] {
    let owner = field.owner.as_ref().map_or("nobody".to_owned(), |it| {
        format!("{} ({}){}", it.team, it.claim, caveat(it))
    });
    let declared: Vec<String> = field
        .declared
        .iter()
        .map(|(team, value)| format!("{team}: {value}"))
        .collect();
    [
        field.path.clone(),
        owner,
        field.merged().to_owned(),
        declared.join(", "),
    ]
}

fn caveat(owner: &Owner) -> String {
    owner
        .mode
        .map(|mode| format!(", not enforced: {mode}"))
        .unwrap_or_default()
}

fn object_row(entry: &MappedObject) -> [String; 4] {
    let lifecycle = entry
        .lifecycle
        .as_ref()
        .map_or("-".to_owned(), |owner| owner.team.clone() + &caveat(owner));
    let declarers = listed(entry.declared_by.iter().map(Declarer::name));
    [
        entry.object.clone(),
        entry.boundary.to_string(),
        declarers,
        lifecycle,
    ]
}
