//! What a workload's pods are charged against a quota, and whether its rollout adds one.

use std::collections::{BTreeMap, BTreeSet};

use crate::engine::Workload;
use crate::k8s::{Node, ObjectId, kinds, quantity};

pub(super) fn workload(id: &ObjectId, spec: Node<'_>) -> Workload {
    let replicas = spec
        .peek("replicas")
        .plain()
        .and_then(|count| count.parse::<u64>().ok())
        .unwrap_or(1);
    let unavailable = spec
        .at("strategy.rollingUpdate.maxUnavailable")
        .plain()
        .unwrap_or("25%".to_owned());
    let may_stop_one_first = match unavailable.strip_suffix('%') {
        Some(percent) => percent
            .parse::<u64>()
            .is_ok_and(|percent| percent.saturating_mul(replicas) >= 100),
        None => unavailable != "0",
    };
    let has_no_surge = matches!(
        spec.at("strategy.rollingUpdate.maxSurge")
            .plain()
            .as_deref(),
        Some("0" | "0%")
    );
    let is_rolling: bool =
        id.kind() == kinds::DEPLOYMENT && spec.text_at("strategy.type") != "Recreate";
    let surges = is_rolling && !may_stop_one_first && !has_no_surge;

    // A pod is charged for what runs together, or for its largest init container if that is more.
    let mut charges: BTreeMap<String, i128> = BTreeMap::from([("pods".to_owned(), 1_000_000_000)]);
    let mut at_start = Vec::new();
    let mut unset = BTreeSet::new();
    for list in ["containers", "initContainers"] {
        for container in spec.at("template.spec").each(list) {
            let own = container_charges(container);
            let required = [
                "requests.cpu",
                "requests.memory",
                "limits.cpu",
                "limits.memory",
            ];
            unset.extend(
                required
                    .into_iter()
                    .filter(|name| !own.contains_key(*name))
                    .map(str::to_owned),
            );
            for (name, amount) in own {
                if list == "containers" || container.text_at("restartPolicy") == "Always" {
                    let sum: &mut i128 = charges.entry(name).or_default();
                    *sum = sum.saturating_add(amount);
                } else {
                    at_start.push((name, amount));
                }
            }
        }
    }
    for (name, amount) in at_start {
        charges
            .entry(name)
            .and_modify(|sum| *sum = amount.max(*sum))
            .or_insert(amount);
    }
    Workload {
        object: id.to_string(),
        replicas: replicas.try_into().unwrap_or(u32::MAX),
        surges,
        charges,
        unset,
    }
}

/// A limit with no request is the request too.
fn container_charges(container: Node<'_>) -> BTreeMap<String, i128> {
    let lists = [
        ("limits", "limits"),
        ("limits", "requests"),
        ("requests", "requests"),
    ];
    let mut charges = BTreeMap::new();
    for (list, charged) in lists {
        for amount in container.peek("resources").peek(list).children() {
            if let Some(nanos) = amount.plain().and_then(|text| quantity::nanos(&text)) {
                charges.insert(format!("{charged}.{}", amount.key()), nanos);
            }
        }
    }
    charges
}
