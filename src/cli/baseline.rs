//! `demarc baseline`.

use std::collections::BTreeSet;

use anyhow::{Context, ensure};
use clap::ValueEnum;

use super::prelude::*;
use crate::analysis::baseline::{namespaces, share};
use crate::baseline::survey::closed::granted_gateways;
use crate::baseline::{Modes, Plan, Survey, istiod};
use crate::engine;
use crate::policy::{Policy, Team, Zone};
use crate::text::{listed, quoted, suggestion};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  demarc baseline --policy policies >platform/baseline.yaml
  demarc baseline --policy policies --output istio-values >istiod-values.yaml")]
pub struct Args {
    #[command(flatten)]
    policy: PolicyFolder,
    /// What to print
    #[arg(long, short, value_name = "FORMAT", default_value = "manifests")]
    output: Output,
    /// Add the cluster's namespaces that only a glob matches, leave out those that it lacks, take each one's mode from its labels, and keep the shared gateways open
    #[arg(long)]
    cluster: bool,
    /// Leave out a tenant namespace that is about to be deleted. Repeatable
    #[arg(long, value_name = "NS")]
    without: Vec<String>,
    /// Print the objects that Claims leave to this Authority. Default: the platform's
    #[arg(long, value_name = "NAME")]
    authority: Option<String>,
    #[command(flatten)]
    access: ClusterFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Output {
    /// One YAML stream, for the platform's loop to apply
    Manifests,
    /// The values for Istio's istiod chart
    IstioValues,
}

pub fn run(args: &Args) -> anyhow::Result<Exit> {
    let mut policy = args.policy.load()?;
    // An object must not change hands when a rollout reaches `enforce`.
    engine::enforce(&mut policy, |_| true);
    let team = match &args.authority {
        Some(name) => authority(&policy, name)?,
        None => policy.platform(),
    };
    let mut existing = Modes::new();
    let has_cluster = args.cluster || args.access.is_given();
    let mut survey = Survey::default();
    if has_cluster {
        existing = block_on(async {
            let cluster = args.access.inventory().await?;
            cluster.finish_survey(&mut survey, &[]).await;
            namespaces(&cluster).await
        })?;
    }
    let plan = Plan {
        open_gateways: survey.open_gateways(&policy),
        ..Plan::new(&policy, &existing)
    };
    let documents = match args.output {
        Output::IstioValues => vec![istiod::helm_values(&plan)],
        Output::Manifests => {
            let mut without = leaving(&plan, &args.without)?;
            if has_cluster {
                without.extend(absent(&plan, &existing));
            }
            if team.id == policy.platform().id {
                note_closed(&plan, has_cluster.then_some(&survey));
            }
            let share = share(&plan, team, &without);
            for text in &share.notes {
                note(&format!("note: {text}"));
            }
            share.objects
        }
    };
    print(&output::json::yaml_stream(documents.into_iter())?)?;
    Ok(Exit::Clean)
}

/// Says what the deny-all closes.
fn note_closed(plan: &Plan<'_>, survey: Option<&Survey>) {
    let Some(survey) = survey.filter(|it| it.has_read_gateways()) else {
        let granted = granted_gateways(plan.policy);
        if !granted.is_empty() {
            note(&format!(
                "note: the deny-all also closes the gateway {}, unless an ALLOW policy holds for \
                 its pods. To print one where it is needed, use --cluster as a user who may list \
                 Gateways, workloads and AuthorizationPolicies.",
                listed(
                    granted
                        .iter()
                        .map(|(namespace, name)| format!("{namespace}/{name}"))
                )
            ));
        }
        return;
    };
    let mut closed = survey.closed_workloads(plan.policy);
    closed.retain(|it| !it.is_opened_by_baseline);
    let mut closed = Vec::from_iter(closed.iter().map(|it| it.id.clone()));
    closed.extend(survey.services_to_be_closed(plan.policy));
    if !closed.is_empty() {
        note(&format!(
            "note: the deny-all refuses every call to {}. `demarc audit` names the policy that \
             each needs, under baseline/cut-off.",
            listed(closed)
        ));
    }
}

/// The namespaces of `--without`, each of which must be a tenant's.
fn leaving<'a>(plan: &Plan<'_>, names: &'a [String]) -> anyhow::Result<BTreeSet<&'a str>> {
    for name in names {
        ensure!(
            matches!(plan.policy.zone(name), Zone::Tenant(..)),
            "--without {}: no Tenant has that namespace. {}",
            quoted(name),
            suggestion(name, plan.scopes.keys().copied())
        );
    }
    Ok(names.iter().map(String::as_str).collect())
}

/// The tenant namespaces that the cluster lacks. One object for such a namespace would stop the
/// whole loop that applies the baseline.
fn absent<'p>(plan: &Plan<'p>, existing: &Modes) -> Vec<&'p str> {
    let all = plan.scopes.keys().copied();
    let absent = Vec::from_iter(all.filter(|name| !existing.contains_key(*name)));
    if !absent.is_empty() {
        note(&format!(
            "note: nothing is printed for {}, which the cluster lacks. Print the baseline again \
             when you create a namespace.",
            listed(&absent)
        ));
    }
    absent
}

fn authority<'p>(policy: &'p Policy, name: &str) -> anyhow::Result<&'p Team> {
    let authorities = policy.teams().iter().filter(|team| team.tenant.is_none());
    let found = authorities.clone().find(|team| team.name == name);
    found.with_context(|| {
        let advice = suggestion(name, authorities.map(|team| team.name.as_str()));
        format!("the policy has no Authority {}. {advice}", quoted(name))
    })
}
