//! A first policy as files, in which every rule only records.

use std::collections::BTreeSet;

use serde_json::json;

use crate::analysis::draft::{self, Draft, TenantDraft, document};

/// Each file's name and text.
pub fn files(draft: &Draft) -> [(&'static str, String); 3] {
    [("mesh.yaml", mesh(draft)), ("authorities.yaml", authorities(draft)), ("tenants.yaml", tenants(draft))]
}

/// Strings are written as JSON, which is YAML too, so that nothing from the cluster is read as syntax.
fn list<T: serde::Serialize>(items: impl IntoIterator<Item = T>) -> String {
    format!("[{}]", items.into_iter().map(|item| json!(item).to_string()).collect::<Vec<_>>().join(", "))
}

fn subjects(accounts: &BTreeSet<(String, String)>) -> String {
    let subject = |(namespace, name): &(String, String)| {
        format!("    - {{kind: ServiceAccount, namespace: {}, name: {}}}\n", json!(namespace), json!(name))
    };
    let contact = "  # contact: \"#team-channel\"  # Denials quote it.\n";
    if accounts.is_empty() {
        format!("{contact}  subjects: []\n")
    } else {
        format!("{contact}  subjects:\n{}", accounts.iter().map(subject).collect::<String>())
    }
}

fn mesh(draft: &Draft) -> String {
    let others = draft.authorities.keys().filter(|name| *name != draft::PLATFORM).map(String::as_str);
    let spec = format!(
        "  rootNamespace: {}\n  clusterDomain: {}\n  platform:\n    authority: {}\n    namespaces: {}\n    \
         onConflict: restore\n  # Highest first. It settles claims that overlap, and fields that no claim covers.\n  \
         precedence: {}\n  unclaimed: precedence\n  rules:\n    \
         # Nothing is refused yet. Move to warn as `demarc audit` comes clean, then put the last line in its place.\n    \
         \"*\": {{mode: audit}}\n    # isolation/cost: {{mode: enforce}}\n",
        json!(draft.root),
        json!(draft.domain),
        draft::PLATFORM,
        list(&draft.platform_namespaces),
        list([draft::PLATFORM].into_iter().chain(others)),
    );
    document("Mesh", "mesh", &spec)
}

fn authorities(draft: &Draft) -> String {
    let documents = draft.authorities.iter().map(|(name, accounts)| document("Authority", name, &subjects(accounts)));
    let documents: String = documents.collect();
    format!("# A team and the account that its loop writes as. Give each loop its own.\n{documents}")
}

fn tenants(draft: &Draft) -> String {
    let tenant = |(namespace, tenant): (&String, &TenantDraft)| {
        let gateways = tenant.gateways.iter().map(|name| json!(name));
        let ports = tenant.ports.iter().map(|(name, ports)| json!({"name": name, "ports": ports}));
        let lists = [
            ("hosts", list(&tenant.hosts)),
            ("gateways", list(gateways.chain(ports))),
            ("egress", list(&tenant.egress)),
            ("dependencies", list(&tenant.dependencies)),
        ];
        let mut lists: String = lists.iter().map(|(key, list)| format!("  {key}: {list}\n")).collect();
        if !tenant.waypoints.is_empty() {
            lists += &format!("  waypoints: {}\n", list(&tenant.waypoints));
        }
        let spec = format!("  namespaces: {}\n{}{lists}", list([namespace]), subjects(&tenant.accounts));
        document("Tenant", &draft.tenant_name(namespace), &spec)
    };
    let example = || {
        let blank = TenantDraft::default();
        tenant((&"shop".to_owned(), &blank)).lines().map(|line| format!("# {line}\n")).collect()
    };
    let documents: String =
        if draft.tenants.is_empty() { example() } else { draft.tenants.iter().map(tenant).collect() };
    let doubts: String = draft.doubts.iter().map(|doubt| format!("# To decide: {doubt}\n")).collect();
    format!("# One Tenant for each team, with its namespaces and what it may serve and call.\n{doubts}{documents}")
}
