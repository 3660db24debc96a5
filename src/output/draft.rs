//! A first policy as files, in which every rule only audits.

use std::collections::BTreeSet;

use serde_json::json;

use crate::analysis::draft::{self, Draft, TenantDraft, document};
use crate::k8s::names::service_account;
use crate::source::Source;
use crate::text::{non_empty, one_line};

pub fn files(draft: &Draft) -> Vec<Source> {
    let all = [
        ("mesh.yaml", mesh(draft)),
        ("authorities.yaml", authorities(draft)),
        ("tenants.yaml", tenants(draft)),
        ("exceptions.yaml", exceptions(draft)),
        ("cases.yaml", cases(draft)),
    ];
    let written = all.into_iter().filter(|(_, text)| !text.is_empty());
    written
        .map(|(name, text)| Source {
            name: name.to_owned(),
            text,
        })
        .collect()
}

/// The open questions, numbered. Nothing where there are none.
pub fn questions(draft: &Draft) -> String {
    if draft.doubts.is_empty() {
        return String::new();
    }
    let mut text = "\nTo decide:\n".to_owned();
    for (index, doubt) in draft.doubts.iter().enumerate() {
        text += &format!("{:>3}. {}\n", index + 1, one_line(doubt));
    }
    if !draft.offers.is_empty() {
        text += "Where you cannot fix a refused manifest, uncomment its Exception in \
            exceptions.yaml.\n";
    }
    text
}

/// A YAML list. Strings are written as JSON, which is YAML too, so that nothing from the cluster is
/// read as syntax.
fn list<T: serde::Serialize>(items: impl IntoIterator<Item = T>) -> String {
    format!(
        "[{}]",
        items
            .into_iter()
            .map(|item| json!(item).to_string())
            .collect::<Vec<_>>()
            .join(", ")
    )
}

fn subject(user: &str) -> String {
    match service_account(user) {
        Some((namespace, name)) => {
            format!(
                "{{kind: ServiceAccount, namespace: {}, name: {}}}",
                json!(namespace),
                json!(name)
            )
        }
        None => format!("{{kind: User, name: {}}}", json!(user)),
    }
}

/// A key of `spec` with an entry on each line. Nothing where there are none.
fn block(key: &str, entries: impl Iterator<Item = String>) -> String {
    let lines: String = entries.map(|entry| format!("    - {entry}\n")).collect();
    if lines.is_empty() {
        lines
    } else {
        format!("  {key}:\n{lines}")
    }
}

fn subjects(users: &BTreeSet<String>) -> String {
    let subjects = block("subjects", users.iter().map(|user| subject(user)));
    let subjects = non_empty(&subjects).unwrap_or("  subjects: []\n");
    format!("  # contact: \"#team-channel\"  # Denials quote it.\n{subjects}")
}

fn mesh(draft: &Draft) -> String {
    let others = draft
        .authorities
        .keys()
        .filter(|name| *name != draft::PLATFORM)
        .map(String::as_str);
    let mut spec =
        "  # Nothing is refused yet. Once `demarc audit --enforce` passes, move to warn, \
        and then to enforce.\n  mode: audit\n"
            .to_owned();
    spec += &break_glass(draft);
    spec += &format!(
        "  rootNamespace: {}\n  clusterDomain: {}\n  platform:\n    authority: {}\n    \
         namespaces: {}\n    onConflict: restore\n  \
         # Highest first. It settles claims that overlap, and fields that no claim covers.\n  \
         precedence: {}\n  unclaimed: precedence\n",
        json!(draft.root),
        json!(draft.domain),
        draft::PLATFORM,
        list(&draft.platform_namespaces),
        list([draft::PLATFORM].into_iter().chain(others)),
    );
    if let Some(domain) = &draft.trust_domain {
        spec += &format!("  trustDomain: {}\n", json!(domain));
    }
    spec += &block("integrations", draft.integrations.iter().map(integration));
    spec += &block(
        "enrollment",
        draft
            .enrollment
            .iter()
            .map(|(key, value)| format!("{{{key}: {}}}", json!(value))),
    );
    spec += &block(
        "diffAccounts",
        draft.diff_account().iter().map(|user| subject(user)),
    );
    let provenance = [
        ("fluxAccount", &draft.flux_account),
        ("argoNamespace", &draft.argo_namespace),
    ];
    let provenance = provenance
        .iter()
        .filter_map(|(key, value)| Some(format!("    {key}: {}\n", json!(value.as_ref()?))));
    if let Some(lines) = non_empty(&provenance.collect::<String>()) {
        spec += &format!("  provenance:\n{lines}");
    }
    spec += &parameters(draft);
    document("Mesh", "mesh", &spec)
}

fn break_glass(draft: &Draft) -> String {
    let groups = draft.break_glass.iter();
    let groups = groups.map(|name| format!("{{kind: Group, name: {}}}", json!(name)));
    let subjects = block("breakGlass", groups);
    let example = "  # breakGlass: [{kind: Group, name: on-call}]\n";
    format!(
        "  # Who gets in during an incident. Their writes are never refused, and are recorded.\n{}",
        non_empty(&subjects).unwrap_or(example)
    )
}

/// The entries of `rules` that say how Istio is installed.
fn parameters(draft: &Draft) -> String {
    if draft.parameters.is_empty() {
        return String::new();
    }
    let mut lines =
        "  rules:\n    # How Istio is installed. `demarc doctor` says when that changes.\n"
            .to_owned();
    for (rule, parameters) in &draft.parameters {
        let pairs = parameters
            .iter()
            .map(|(name, value)| format!("{name}: {value}"));
        lines += &format!("    {rule}: {{{}}}\n", Vec::from_iter(pairs).join(", "));
    }
    lines
}

/// The first cases. They hold in `audit` mode too, but for the last, which is there to be switched
/// on.
fn cases(draft: &Draft) -> String {
    let mut text = "# `demarc test --policy DIR` runs these. They are no part of the policy.\n\
        defaults:\n  kind: VirtualService\n  \
        spec: {hosts: [web], http: [{timeout: 5s, route: [{destination: {host: web}}]}]}\ncases:\n"
        .to_owned();
    text += &case(
        "istiod is never refused",
        &json!(format!("{}/istiod", draft.root)).to_string(),
        &draft.root,
    );
    let tenants = draft.tenants.values();
    for namespace in tenants.filter_map(|it| it.namespaces.first()).take(3) {
        text += &case(
            &format!("{namespace} routes its own services"),
            &json!(format!("{namespace}/default")).to_string(),
            namespace,
        );
    }
    let refused = case(
        "a stranger may not write in the platform zone",
        "{user: stranger}",
        &draft.root,
    );
    let refused: String = (refused + "    deny: [zone/platform]")
        .lines()
        .map(|line| format!("# {line}\n"))
        .collect();
    text + "## This one holds under `enforce`.\n" + &refused
}

fn exceptions(draft: &Draft) -> String {
    if draft.offers.is_empty() {
        return String::new();
    }
    let documents: String = draft
        .offers
        .iter()
        .map(|offer| format!("{offer}\n"))
        .collect();
    let documents: String = documents
        .lines()
        .map(|line| format!("# {}\n", one_line(line)))
        .collect();
    format!(
        "## The narrowest Exceptions for what `enforce` would refuse. Uncomment those that you \
         accept.\n## Then run `demarc lint`, which warns of one that gives a neighbour's host \
         away.\n{documents}"
    )
}

fn authorities(draft: &Draft) -> String {
    let documents = draft
        .authorities
        .iter()
        .map(|(name, users)| document("Authority", name, &subjects(users)));
    let documents: String = documents.collect();
    format!(
        "# A team and the account that its loop writes as. Give each loop its own.\n{documents}"
    )
}

fn tenants(draft: &Draft) -> String {
    let mut documents = String::new();
    for (name, grants) in &draft.tenants {
        documents += &tenant(draft, name, grants);
    }
    if draft.tenants.is_empty() {
        let mut shop = TenantDraft::default();
        shop.namespaces.insert("shop".to_owned());
        let example = tenant(draft, "shop", &shop);
        documents.extend(example.lines().map(|line| format!("# {line}\n")));
    }
    format!(
        "# One Tenant for each team, with its namespaces and what it may serve and \
         call.\n{documents}"
    )
}

fn integration((name, users): (&String, &BTreeSet<String>)) -> String {
    let subjects = Vec::from_iter(users.iter().map(|user| subject(user))).join(", ");
    if users.is_empty() {
        name.clone()
    } else {
        format!("{{name: {name}, subjects: [{subjects}]}}")
    }
}

/// The first lines of a case. `writer` is already YAML.
fn case(name: &str, writer: &str, namespace: &str) -> String {
    format!(
        "  - name: {}\n    as: {writer}\n    in: {}\n",
        json!(name),
        json!(namespace)
    )
}

fn host((host, paths): (&String, &BTreeSet<String>)) -> serde_json::Value {
    if paths.is_empty() {
        json!(host)
    } else {
        json!({"host": host, "paths": paths})
    }
}

fn tenant(draft: &Draft, name: &str, tenant: &TenantDraft) -> String {
    let gateways = tenant.gateways.iter().map(|name| json!(name));
    let ports = tenant
        .ports
        .iter()
        .map(|(name, ports)| json!({"name": name, "ports": ports}));
    let lists = [
        ("hosts", list(tenant.hosts.iter().map(host))),
        ("gateways", list(gateways.chain(ports))),
        ("egress", list(&tenant.egress)),
        ("dependencies", list(&tenant.dependencies)),
    ];
    let mut lists: String = lists
        .iter()
        .map(|(key, list)| format!("  {key}: {list}\n"))
        .collect();
    for (key, grants) in [("waypoints", &tenant.waypoints), ("kinds", &tenant.kinds)] {
        if !grants.is_empty() {
            lists += &format!("  {key}: {}\n", list(grants));
        }
    }
    if tenant.shares_namespaces {
        lists += "  ownNamespaces: shared\n";
    }
    if let Some(mib) = draft.budgets.max_mib(&tenant.namespaces) {
        lists += &format!("  rules:\n    isolation/cost: {{maxMiB: {mib}}}\n");
    }
    let spec = format!(
        "  namespaces: {}\n{}{lists}",
        list(&tenant.namespaces),
        subjects(&tenant.users)
    );
    document("Tenant", &draft.tenant_name(name), &spec)
}
