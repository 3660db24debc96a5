//! What `demarc tenant` prints.

use jiff::Timestamp;

use super::words::{custom_rule, exception, grants, objects, setting};
use crate::analysis::audience::Audience;
use crate::analysis::tenant::TenantSummary;
use crate::policy::{Claim, CustomRule, Exception, Mode};
use crate::text::one_line;

pub fn render(summary: &TenantSummary<'_>, now: Timestamp) -> String {
    let TenantSummary {
        audience,
        team,
        tenant,
        ..
    } = summary;
    let policy = audience.policy;
    let grants = grants(tenant, &summary.subjects).map(|(name, value)| format!("{name}: {value}"));
    let exception = |it: &&Exception| {
        format!(
            "{}: {}",
            audience.name_of_exception(it),
            exception(audience, it, now)
        )
    };
    let rule = |(rule, mode): &(&CustomRule, Mode)| {
        format!(
            "{} ({}), {}",
            rule.spec.id,
            mode.into_str(),
            custom_rule(audience, rule)
        )
    };
    let rules = summary
        .settings
        .iter()
        .filter_map(|it| setting(audience, it))
        .chain(summary.rules.iter().map(rule));
    [
        format!("Tenant {}\n", one_line(&team.to_string())),
        match policy.mode {
            Mode::Enforce => String::new(),
            mode => format!(
                "The Mesh's mode is {}, so nothing is refused yet.\n",
                mode.into_str()
            ),
        },
        section("Grants", grants.into_iter()),
        section(
            "Claims",
            summary.claims.iter().map(|it| claim(audience, it)),
        ),
        section("Exceptions", summary.exceptions.iter().map(exception)),
        section(
            "Rules, where they are not built in and enforced as they come",
            rules,
        ),
        format!(
            "\nFor a grant or an Exception, ask {}.\n",
            one_line(&policy.platform().to_string())
        ),
    ]
    .concat()
}

fn section(title: &str, lines: impl Iterator<Item = String>) -> String {
    let lines: String = lines
        .map(|line| format!("  {}\n", one_line(&line)))
        .collect();
    format!(
        "\n{title}\n{}",
        if lines.is_empty() { "  none\n" } else { &lines }
    )
}

fn claim(audience: &Audience<'_>, claim: &Claim) -> String {
    let owner = audience.policy.team(claim.owner);
    let fate = match claim.field_mode {
        Mode::Enforce if claim.restores => "put back",
        Mode::Enforce => "refused",
        Mode::Warn => "admitted with a warning",
        Mode::Audit | Mode::Off => "admitted",
    };
    format!(
        "{}: {owner} owns {} of {}. Another's change is {fate}.",
        claim.name,
        claim.summary,
        objects(&audience.matcher_of_claim(claim))
    )
}
