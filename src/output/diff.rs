//! A change of policy, as Markdown for its pull request.

use crate::analysis::diff::change::{GrantChange, Width};
use crate::analysis::diff::{Differences, FindingChange};
use crate::inventory::secrets::without_quotes;
use crate::source::Diagnostic;
use crate::text::{clipped, counted, listed, one_line};

/// A pull request's comment holds 65,536 characters.
const SECTION_SIZE: usize = 10_000;

/// The whole comment. `differences` is `None` where no objects were read.
pub fn render(
    grants: &[GrantChange],
    differences: Option<&Differences>,
    errors: &[Diagnostic],
) -> String {
    let mut text = "## Policy change\n\n".to_owned();
    if !grants.is_empty() || differences.is_none() {
        text += &of_grants(grants);
        text += if differences.is_some() {
            "\n### Objects\n\n"
        } else {
            ""
        };
    }
    text + &differences
        .map(|differences| of_objects(differences, errors))
        .unwrap_or_default()
}

fn of_grants(grants: &[GrantChange]) -> String {
    let (wider, others) =
        grants.split_at(grants.partition_point(|change| change.width != Width::Nothing));
    let [wider, others] = [wider, others].map(|changes| Vec::from_iter(changes.iter().map(row)));
    let head = ["Who", "Change", "What"];
    format!(
        "Of {} to the grants, **{} may allow more**.\n",
        counted(grants.len(), "change"),
        wider.len()
    ) + &section("May allow more, the widest first", head, &wider)
        + &section("Allows no more", head, &others)
}

fn row(change: &GrantChange) -> [String; 3] {
    let risk = change
        .risk
        .as_ref()
        .map(|risk| format!(", {risk}"))
        .unwrap_or_default();
    [
        change.who.clone(),
        change.verb.to_string(),
        format!("{}{risk}", clipped(&change.what, 1000)),
    ]
}

fn of_objects(differences: &Differences, errors: &[Diagnostic]) -> String {
    let mut owners = Vec::new();
    for (change, objects) in &differences.owners {
        owners.push([
            change.field.clone(),
            change.old_owner.clone(),
            change.new_owner.clone(),
            listed(objects),
        ]);
    }
    let refused = differences.refused.len();
    let admitted = differences.admitted.len();
    let objects = counted(differences.objects, "object");
    let unread: Vec<[String; 1]> = errors.iter().map(|error| [without_quotes(error)]).collect();
    let mut text = format!("On {objects}: {refused} newly refused, {admitted} newly admitted, ");
    text += &format!("{} with another owner.\n", counted(owners.len(), "field"));
    if differences.assumed > 0 {
        let objects = counted(differences.assumed, "object");
        text += &format!(
            "\nThe writer of {objects} cannot be told, and is taken to be the namespace's team. "
        );
        text += "`--writer` names it.\n";
    }
    text += &section(
        "Newly refused",
        ["Object", "Rule", "Path", "Why"],
        &cells(&differences.refused),
    );
    text += &section(
        "Newly admitted",
        ["Object", "Rule", "Path", "Change"],
        &cells(&differences.admitted),
    );
    text += &section(
        "What stops holding if a namespace changes its mode",
        ["Object", "Rule", "Path", "What"],
        &cells(&differences.moves),
    );
    text += &section(
        "Fields that change owner",
        ["Field", "From", "To", "On"],
        &owners,
    );
    text += &section(
        "Warnings, records and patches",
        ["Object", "Rule", "Path", "Change"],
        &cells(&differences.otherwise),
    );
    text + &section("Incomplete", ["Could not be read"], &unread)
}

fn cells(changes: &[FindingChange]) -> Vec<[String; 4]> {
    changes
        .iter()
        .map(|it| {
            [
                it.object.clone(),
                it.rule.to_owned(),
                it.path.clone(),
                it.detail.clone(),
            ]
        })
        .collect()
}

fn section<const N: usize>(title: &str, head: [&str; N], rows: &[[String; N]]) -> String {
    if rows.is_empty() {
        return String::new();
    }
    let mut text = format!(
        "\n### {title}\n\n| {} |\n{}|\n",
        head.join(" | "),
        "|---".repeat(N)
    );
    for (shown, row) in rows.iter().enumerate() {
        if text.len() > SECTION_SIZE {
            return text + &format!("\n… and {} more.\n", rows.len() - shown);
        }
        text += &format!(
            "| {} |\n",
            row.each_ref().map(|cell| escaped(cell)).join(" | ")
        );
    }
    text
}

/// The text as a code span, in which nothing is markup, a link or a mention.
fn escaped(text: &str) -> String {
    if text.is_empty() {
        String::new()
    } else {
        format!(
            "`{}`",
            one_line(text)
                .replace('`', "'")
                .replace('\\', "∖")
                .replace('|', "\\|")
        )
    }
}
