//! `demarc init`: a first policy, in which every rule only records.

mod draft;

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Context;
use serde_json::json;

use self::draft::{Draft, TenantDraft};
use super::{Exit, note, print};
use crate::cluster::Access;
use crate::source;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  demarc init policies\n  demarc init policies --cluster")]
pub struct Args {
    /// Where to write the policy. It must hold no YAML file yet
    #[arg(value_name = "DIR", default_value = "policies", value_hint = clap::ValueHint::DirPath)]
    folder: PathBuf,
    /// Draft it from the cluster's namespaces, Flux accounts, hosts, gateways and egress
    #[arg(long)]
    cluster: bool,
    /// Istio's root namespace
    #[arg(long, value_name = "NS", default_value = "istio-system")]
    root_namespace: String,
    /// The cluster's DNS domain
    #[arg(long, value_name = "DOMAIN", default_value = "cluster.local")]
    cluster_domain: String,
    #[command(flatten)]
    access: Access,
}

pub fn run(args: &Args) -> anyhow::Result<Exit> {
    let folder = args.folder.display();
    if let Some(file) =
        source::files_below(&args.folder).flatten().find(|file| source::has_extension(file, &["yaml", "yml"]))
    {
        anyhow::bail!(
            "{} is already there, and would become part of the policy. Name an empty folder.",
            file.display()
        );
    }
    let mut draft = Draft::new(&args.root_namespace, &args.cluster_domain);
    if args.cluster || args.access.is_given() {
        super::block_on(draft.fill(&args.access))?;
    }
    std::fs::create_dir_all(&args.folder).with_context(|| format!("cannot make {folder}"))?;
    for (name, text) in
        [("mesh.yaml", mesh(&draft)), ("authorities.yaml", authorities(&draft)), ("tenants.yaml", tenants(&draft))]
    {
        std::fs::write(args.folder.join(name), text).with_context(|| format!("cannot write {name} in {folder}"))?;
    }
    draft.doubts.iter().for_each(|doubt| note(&format!("note: {doubt}")));
    print(&format!(
        "Wrote a policy in audit mode to {folder}. Read it, then:\n  demarc lint --policy {folder}\n  demarc audit --policy {folder}\n"
    ))?;
    Ok(Exit::Clean)
}

/// Strings are written as JSON, which is YAML too, so that nothing from the cluster is read as syntax.
fn list<T: serde::Serialize>(items: impl IntoIterator<Item = T>) -> String {
    format!("[{}]", items.into_iter().map(|item| json!(item).to_string()).collect::<Vec<_>>().join(", "))
}

fn document(kind: &str, name: &str, spec: &str) -> String {
    format!("---\napiVersion: demarc.dev/v1\nkind: {kind}\nmetadata:\n  name: {}\nspec:\n{spec}", json!(name))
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
        "  rootNamespace: {}\n  clusterDomain: {}\n  platform:\n    authority: {}\n    namespaces: {}\n  \
         # Highest first. It settles only claims that overlap.\n  precedence: {}\n  rules:\n    \
         # Nothing is refused yet. Move to warn, then remove this line, as `demarc audit` comes clean.\n    \"*\": {{mode: audit}}\n",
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
    format!(
        "# A team and the account that its loop writes as. Give each loop its own.\n{}",
        documents.collect::<String>()
    )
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
        let lists: String = lists.iter().map(|(key, list)| format!("  {key}: {list}\n")).collect();
        document(
            "Tenant",
            &draft.tenant_name(namespace),
            &format!("  namespaces: {}\n{}{lists}", list([namespace]), subjects(&tenant.accounts)),
        )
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
