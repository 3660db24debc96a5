//! What an entry of a list is known by: its merge keys, or what stands for them in a route.

use crate::k8s::canonical::text;
use crate::k8s::object::Node;

/// What an entry is known by: its merge key, or what stands for one in a route, destination or
/// backend of either API. Other kinds use the same keys for other things.
pub(super) fn identity(entry: Node<'_>) -> Option<String> {
    let values = |keys: &[&'static str]| keys.iter().map(|key| text(entry.at(key)) + ",").collect();
    let has_any = |keys: &[&'static str]| keys.iter().any(|key| entry.peek(key).exists());
    let matches = |key: &'static str| {
        entry
            .peek(key)
            .children()
            .map(|it| text(it) + ",")
            .collect()
    };
    if !entry.is_map() {
        return None;
    }
    let above = Vec::from_iter(entry.lineage().skip(1).take(5).map(Node::key));
    match above[..] {
        ["http" | "tcp" | "tls", "spec"]
            if has_any(&["match", "route", "redirect", "directResponse", "delegate"]) =>
        {
            Some(matches("match"))
        }
        ["rules", "spec"] if has_any(&["matches", "backendRefs", "filters"]) => {
            Some(matches("matches"))
        }
        ["route" | "mirrors", "", "http" | "tcp" | "tls", "spec"] => Some(values(&[
            "destination.host",
            "destination.subset",
            "destination.port.number",
        ])),
        ["backendRefs", "", "rules", "spec"] => {
            Some(values(&["group", "kind", "namespace", "name", "port"]))
        }
        _ => {
            // A list that is merged by name gets here only if its names do not tell its entries
            // apart.
            let keys =
                merge_keys(entry.parent()?).filter(|keys| !matches!(keys, ["name" | "uid"]))?;
            has_any(keys.get(..1)?)
                .then(|| keys.iter().map(|key| key_value(entry, key) + ",").collect())
        }
    }
}

/// The fields by which the API server merges the entries of this list, if it is in a built-in kind.
pub fn merge_keys(list: Node<'_>) -> Option<&'static [&'static str]> {
    let holder = list.parent()?;
    let is_in_spec = holder.key() == "spec" && holder.parent()?.parent().is_none();
    Some(match list.key() {
        "ports" if is_in_spec && !list.children().next()?.peek("containerPort").exists() => {
            &["port", "protocol"]
        }
        "ports" if holder.parent().is_some() => &["containerPort", "protocol"],
        "volumeMounts" => &["mountPath"],
        "volumeDevices" => &["devicePath"],
        "hostAliases" => &["ip"],
        "topologySpreadConstraints" => &["topologyKey", "whenUnsatisfiable"],
        "ownerReferences" => &["uid"],
        // A ServiceAccount's list of this name is replaced whole.
        "imagePullSecrets" if holder.key() == "spec" => &["name"],
        "containers"
        | "initContainers"
        | "ephemeralContainers"
        | "env"
        | "volumes"
        | "claims"
        | "resourceClaims"
        | "schedulingGates"
        | "secrets"
        | "webhooks"
        | "matchConditions"
        | "variables" => &["name"],
        _ => return None,
    })
}

/// One merge key of an entry, as JSON. A manifest may leave out a port's protocol, which the API
/// server fills in.
pub fn key_value(entry: Node<'_>, key: &str) -> String {
    match entry.children().find(|field| field.key() == key) {
        Some(value) => text(value),
        None if key == "protocol" => r#""TCP""#.to_owned(),
        None => "null".to_owned(),
    }
}
