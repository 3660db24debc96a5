//! `demarc registration`: the webhook configurations for a policy, made so that demarc cannot lock a cluster up.

pub(super) mod conditions;
pub(super) mod names;
pub(super) mod scope;

use std::path::PathBuf;

use anyhow::Context;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use serde_json::{Value, json};

use self::names::Names;
use self::scope::Scope;
use super::{Exit, PolicyFolder, note, print};
use crate::admission::Phase;
use crate::cluster::{Access, MUTATING, REGISTRATION, VALIDATING};
use crate::policy::{self, Policy, Zone};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("address"))]
#[command(
    after_help = "Example:\n  demarc registration --policy policies --service demarc-system/demarc --ca-file ca.crt"
)]
pub struct Args {
    #[command(flatten)]
    policy: PolicyFolder,
    /// Where the API server finds a demarc outside the cluster, such as https://127.0.0.1:8443
    #[arg(long, group = "address", value_parser = base_url)]
    url: Option<String>,
    /// The Service in front of demarc, on port 443. Only mesh kinds are judged in its namespace
    #[arg(long, group = "address", value_name = "NAMESPACE/NAME", value_parser = crate::k8s::names::namespaced)]
    service: Option<(String, String)>,
    /// The CA that signed demarc's certificate, as PEM
    #[arg(long, value_name = "FILE")]
    ca_file: Option<PathBuf>,
    /// What becomes of a write while demarc cannot be reached. Ignore serves a first rollout
    #[arg(long, value_name = "POLICY", default_value = "Fail", value_parser = ["Fail", "Ignore"])]
    failure_policy: String,
    /// People who can act while demarc is down. While it is up they are judged like anyone; may be repeated
    #[arg(long = "bypass-group", value_name = "GROUP", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    bypass_groups: Vec<String>,
    /// How long the API server waits for an answer
    #[arg(long, value_name = "SECONDS", default_value_t = 5, value_parser = clap::value_parser!(u8).range(1..=30))]
    timeout: u8,
    /// What to print
    #[arg(long, short, value_name = "FORMAT", default_value = "manifests")]
    output: Output,
    /// Look the resource names of claimed custom kinds up in the cluster, and do not guess them
    #[arg(long)]
    cluster: bool,
    #[command(flatten)]
    access: Access,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Output {
    /// Both configurations. Needs --url or --service
    Manifests,
    /// The policy's files and the webhooks, for the chart, which adds its own address
    HelmValues,
}

fn base_url(text: &str) -> Result<String, &'static str> {
    let is_base = |uri: http::Uri| {
        uri.scheme_str() == Some("https")
            && uri.host().is_some_and(|host| !host.is_empty())
            && !text.ends_with("/validate")
            && !text.ends_with("/mutate")
            && uri.query().is_none()
            && !text.contains(['@', '#'])
    };
    text.parse()
        .is_ok_and(is_base)
        .then(|| text.trim_end_matches('/').to_owned())
        .ok_or("expected https://HOST[:PORT], with no query, and without /validate or /mutate")
}

pub fn run(args: &Args) -> anyhow::Result<Exit> {
    let has_address = args.url.is_some() || args.service.is_some();
    anyhow::ensure!(has_address || args.output == Output::HelmValues, "say where demarc is, with --url or --service");
    let (policy, has_cluster) = (args.policy.load()?, args.cluster || args.access.is_given());
    let ca_bundle = args
        .ca_file
        .as_ref()
        .map(|path| ca_bundle(path).with_context(|| format!("cannot use {}", path.display())))
        .transpose()?;
    for namespace in args.spared_namespaces().filter(|namespace| !matches!(policy.zone(namespace), Zone::Unassigned)) {
        note(&format!(
            "warning: namespace {namespace} is in a zone, but only mesh kinds are judged there, so that demarc can always restart."
        ));
    }
    let discover = async { Names::discover(&policy, args.access.client().await?).await };
    let names = if has_cluster { super::block_on(discover)? } else { Names::default() };
    names.warnings(&policy, has_cluster).iter().for_each(|warning| note(&format!("warning: {warning}")));
    let webhooks = |phase: Phase| args.webhooks(&policy, &names, phase, ca_bundle.as_deref());
    let documents = match args.output {
        Output::HelmValues => {
            let registration = json!({"mutating": webhooks(Phase::Mutate), "validating": webhooks(Phase::Validate)});
            vec![json!({"policy": {"files": policy_files(&args.policy.path)?}, "registration": registration})]
        }
        Output::Manifests => {
            Vec::from([(MUTATING, Phase::Mutate), (VALIDATING, Phase::Validate)].map(|(kind, phase)| {
                json!({
                    "apiVersion": "admissionregistration.k8s.io/v1",
                    "kind": kind,
                    "metadata": {"name": REGISTRATION, "labels": {"app.kubernetes.io/name": "demarc"}},
                    "webhooks": webhooks(phase),
                })
            }))
        }
    };
    let documents: Vec<String> = documents.iter().map(serde_saphyr::to_string).collect::<Result<_, _>>()?;
    print(&documents.join("---\n")).map(|()| Exit::Clean)
}

/// By names that a ConfigMap can hold, which has no folders.
fn policy_files(folder: &std::path::Path) -> anyhow::Result<Value> {
    let mut files = serde_json::Map::new();
    for source in policy::sources(folder)? {
        let path = std::path::Path::new(&source.name);
        let below = path
            .strip_prefix(folder)
            .ok()
            .filter(|below| *below != "")
            .or(path.file_name().map(AsRef::as_ref))
            .unwrap_or(path);
        let mut name = below.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric() && !"-.".contains(c), "_");
        while files.contains_key(&name) {
            name.insert(0, '_');
        }
        files.insert(name, source.text.replace("\r\n", "\n").into());
    }
    Ok(files.into())
}

fn ca_bundle(path: &std::path::Path) -> anyhow::Result<String> {
    let pem = std::fs::read(path)?;
    anyhow::ensure!(matches!(CertificateDer::pem_slice_iter(&pem).next(), Some(Ok(_))), "it holds no PEM certificate");
    anyhow::ensure!(
        !String::from_utf8_lossy(&pem).contains("PRIVATE KEY"),
        "it holds a private key, which the registration would publish"
    );
    Ok(STANDARD.encode(pem))
}

impl Args {
    fn spared_namespaces(&self) -> impl Iterator<Item = &str> {
        ["kube-system"].into_iter().chain(
            self.service.iter().filter(|_| self.output == Output::Manifests).map(|(namespace, _)| namespace.as_str()),
        )
    }

    fn webhooks(&self, policy: &Policy, names: &Names, phase: Phase, ca_bundle: Option<&str>) -> Value {
        let path = format!("/{}", phase.name());
        let client = match &self.service {
            Some((namespace, name)) => ("service", json!({"namespace": namespace, "name": name, "path": path})),
            None => ("url", json!(format!("{}{path}", self.url.as_deref().unwrap_or_default()))),
        };
        let client: Value = [client].into_iter().chain(ca_bundle.map(|bundle| ("caBundle", json!(bundle)))).collect();
        // A twin that fails open judges the bypass groups, so they get past demarc only while it is down.
        let writers = match conditions::in_any_group(&self.bypass_groups) {
            Some(bypass) => vec![
                ("", self.failure_policy.as_str(), Some(format!("!{bypass}"))),
                (scope::BYPASS, "Ignore", Some(bypass)),
            ],
            None => vec![("", self.failure_policy.as_str(), None)],
        };
        let spared: Vec<&str> = self.spared_namespaces().collect();
        let spared = json!({"matchExpressions": [{"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": spared}]});
        let not_a_controller = conditions::not_a_controller(policy);
        let mut webhooks = Vec::new();
        for Scope { name, rules, condition, is_mesh } in scope::scopes(policy, names, phase) {
            for (suffix, failure_policy, group) in &writers {
                let conditions = [
                    (conditions::NOT_A_CONTROLLER, Some(not_a_controller.clone())),
                    (conditions::GUARDED, condition.clone()),
                    ("bypass", group.clone()),
                ];
                let conditions = conditions
                    .into_iter()
                    .filter_map(|(name, expression)| Some(json!({"name": name, "expression": expression?})));
                let fields = [
                    ("name", json!(scope::webhook_name(name, suffix))),
                    ("admissionReviewVersions", json!(["v1"])),
                    ("failurePolicy", json!(failure_policy)),
                    ("sideEffects", json!("None")),
                    ("timeoutSeconds", json!(self.timeout)),
                    ("matchPolicy", json!("Equivalent")),
                    ("rules", json!(rules)),
                    ("matchConditions", conditions.collect()),
                ];
                let optional = [
                    (self.output == Output::Manifests).then(|| ("clientConfig", client.clone())),
                    (!is_mesh).then(|| ("namespaceSelector", spared.clone())),
                    (phase == Phase::Mutate).then(|| ("reinvocationPolicy", json!("IfNeeded"))),
                ];
                webhooks.push(fields.into_iter().chain(optional.into_iter().flatten()).collect::<Value>());
            }
        }
        webhooks.into()
    }
}
