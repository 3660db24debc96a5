use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

use crate::engine::facts::{Contents, Workload};
use crate::engine::prelude::*;
use crate::k8s::quantity;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "seam/quota",
        summary: "A quota is not lowered below what runs.",
        mode: Mode::Enforce,
        kinds: &[RESOURCE_QUOTA],
        ..RuleSpec::MESH
    },
    explanation: r#"
Refuses an update that lowers a limit of a ResourceQuota below its `status.used`. Nothing stops at once, so the damage
shows later and to another team: the next pod that restarts cannot come back.

With `serve --cluster`, and in `demarc map`, it also warns of a new or lowered limit under which a Deployment or
StatefulSet cannot run, or cannot start the extra pod of a rollout, and names the workload and its team. That goes by
the pod templates, so it is an estimate. It counts no injected sidecar, other kind of pod or default of a LimitRange, and
it skips quotas with scopes.
"#,
    check: Check::Seam(check, None),
};

fn check(review: &Review<'_>) -> Vec<Seam> {
    let old = review.old_object().root();
    let spec = review.new_object().root().peek("spec");

    let before = amounts(old.peek("spec").peek("hard"));
    let used = amounts(old.peek("status").peek("used"));
    let is_scoped =
        spec.peek("scopes").children().next().is_some() || spec.peek("scopeSelector").exists();
    let (mut seams, mut is_unchecked) = (Vec::new(), false);
    for line in spec.peek("hard").children() {
        let Some(hard) = amount(line).filter(|hard| {
            before
                .get(line.key())
                .is_none_or(|(before, _)| hard < before)
        }) else {
            continue;
        };
        if let Some((_, used)) = used.get(line.key()).filter(|(used, _)| hard < *used) {
            let (hard, used) = (shown(line), shown(*used));
            let whose = if let Zone::Tenant(team, _) = review.zone {
                format!("tenant {team}")
            } else {
                "the workloads' owners".to_owned()
            };
            let message = format!(
                "{hard} is below the {used} in use, so a pod that restarts could not come \
                 back. Keep at least {used}, or have {whose} scale down first."
            );
            seams.push(Seam::violation(line.path(), message));
        }
        match review.request.facts {
            _ if is_scoped => {}
            Some(facts) if facts.stale.is_some() => is_unchecked = true,
            Some(facts) => {
                let Some(contents) = facts.namespaces.get(review.request.namespace) else {
                    continue;
                };
                seams.extend(
                    shortfalls(review, contents, line, hard)
                        .into_iter()
                        .map(|it| Seam::advice(line.path(), it)),
                );
            }
            None => {}
        }
    }
    if is_unchecked {
        seams.extend(Seam::stale(review, "whether the workloads still fit"));
    }
    seams
}

/// The amount on each line of a quota's map, with that line, by the resource's name.
fn amounts(map: Node<'_>) -> HashMap<&str, (i128, Node<'_>)> {
    map.children()
        .filter_map(|line| Some((line.key(), (amount(line)?, line))))
        .collect()
}

fn shown(line: Node<'_>) -> String {
    line.plain().unwrap_or_default()
}

fn amount(line: Node<'_>) -> Option<i128> {
    quantity::nanos(&shown(line))
}

fn shortfalls(review: &Review<'_>, contents: &Contents, line: Node<'_>, hard: i128) -> Vec<String> {
    let resource = match line.key() {
        key @ ("cpu" | "memory" | "ephemeral-storage") => format!("requests.{key}"),
        "count/pods" => "pods".to_owned(),
        key => key.to_owned(),
    };
    let per_pod = |workload: &Workload| workload.charges.get(&resource).copied().unwrap_or(0);
    let charge = |workload: &Workload| per_pod(workload).saturating_mul(workload.replicas.into());
    let mut running: Vec<_> = contents
        .workloads
        .iter()
        .filter(|(workload, _)| workload.replicas > 0)
        .collect();
    running.sort_by_key(|(workload, _)| (Reverse(charge(workload)), &workload.object));
    let named = |test: &dyn Fn(&Workload) -> bool| names_of(review.policy, &running, test);
    let total = running.iter().fold(0_i128, |total, (workload, _)| {
        total.saturating_add(charge(workload))
    });
    let (limit, needed) = (shown(line), quantity::describe(total, &resource));
    let fit = if total > hard {
        named(&|workload| charge(workload) > 0).map(|names| {
            format!(
                "{limit} is less than the {needed} that the workloads here ask for, so not all \
                 of these can run: {names}."
            )
        })
    } else {
        named(&|workload| workload.surges && total.saturating_add(per_pod(workload)) > hard).map(
            |names| {
                format!(
                    "{limit} leaves no room, beside the {needed} that runs, for the extra pod \
                     of a rollout of {names}."
                )
            },
        )
    };
    let unset = named(&|workload| !contents.has_limit_range && workload.unset.contains(&resource))
        .map(|names| {
            format!(
                "with this line a pod must set {resource} on every container, so no new pod can \
             start for {names}. Add a LimitRange."
            )
        });
    fit.into_iter().chain(unset).collect()
}

/// A list of the workloads that pass `test`, each with its team, or `None` if none does.
fn names_of(
    policy: &Policy,
    workloads: &[&(Arc<Workload>, Option<String>)],
    test: &dyn Fn(&Workload) -> bool,
) -> Option<String> {
    let mut names = Vec::new();
    for (workload, team) in workloads.iter().filter(|(workload, _)| test(workload)) {
        names.push(
            match team.as_ref().and_then(|name| policy.team_named(name)) {
                Some(team) => format!("{} of {team}", workload.object),
                None => workload.object.clone(),
            },
        );
    }
    (!names.is_empty()).then(|| listed(names))
}
