//! `demarc registration`: the webhook configurations for a policy, made so that demarc cannot lock a cluster up.

mod conditions;
mod names;
mod scope;

use std::path::PathBuf;

use anyhow::Context;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use serde_json::{Value, json};

use self::names::Names;
use self::scope::Scope;
use super::cluster::ClusterArgs;
use super::{Exit, PolicyFolder, note, print};
use crate::policy::{Policy, Zone};
use crate::webhook::Phase;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("address").required(true))]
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
    #[arg(long, group = "address", value_name = "NAMESPACE/NAME", value_parser = service)]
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
    #[command(flatten, next_help_heading = "Resource names of claimed custom kinds, which are otherwise guessed")]
    cluster: ClusterArgs,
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

fn service(text: &str) -> Result<(String, String), &'static str> {
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-'));
    let pair = text.split_once('/').filter(|(namespace, name)| is_name(namespace) && is_name(name));
    pair.map(|(namespace, name)| (namespace.to_owned(), name.to_owned())).ok_or("expected NAMESPACE/NAME")
}

pub fn run(args: &Args) -> anyhow::Result<Exit> {
    let policy = args.policy.load()?;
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
    let discover = async { Names::discover(&policy, args.cluster.client().await?).await };
    let names =
        if args.cluster.is_given() { tokio::runtime::Runtime::new()?.block_on(discover)? } else { Names::default() };
    names.warnings(&policy, args.cluster.is_given()).iter().for_each(|warning| note(&format!("warning: {warning}")));
    let mut documents = Vec::new();
    for phase in [Phase::Mutate, Phase::Validate] {
        documents.push(serde_saphyr::to_string(&args.configuration(&policy, &names, phase, ca_bundle.as_deref()))?);
    }
    print(&documents.join("---\n")).map(|()| Exit::Clean)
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
        ["kube-system"].into_iter().chain(self.service.iter().map(|(namespace, _)| namespace.as_str()))
    }

    fn configuration(&self, policy: &Policy, names: &Names, phase: Phase, ca_bundle: Option<&str>) -> Value {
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
                ("-bypass", "Ignore", Some(bypass)),
            ],
            None => vec![("", self.failure_policy.as_str(), None)],
        };
        let mut webhooks = Vec::new();
        for Scope { name, rules, condition, is_mesh } in scope::scopes(policy, names, phase) {
            for (suffix, failure_policy, group) in &writers {
                let conditions = [
                    ("not-a-controller", Some(conditions::not_a_controller(policy))),
                    ("guarded", condition.clone()),
                    ("bypass", group.clone()),
                ];
                let conditions = conditions
                    .into_iter()
                    .filter_map(|(name, expression)| Some(json!({"name": name, "expression": expression?})));
                let spared: Vec<&str> = self.spared_namespaces().collect();
                let spared = json!({"matchExpressions": [{"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": spared}]});
                let fields = [
                    ("name", json!(format!("{name}{suffix}.demarc.dev"))),
                    ("admissionReviewVersions", json!(["v1"])),
                    ("clientConfig", client.clone()),
                    ("failurePolicy", json!(failure_policy)),
                    ("sideEffects", json!("None")),
                    ("timeoutSeconds", json!(self.timeout)),
                    ("matchPolicy", json!("Equivalent")),
                    ("rules", json!(rules)),
                    ("matchConditions", conditions.collect()),
                ];
                let optional = [
                    (!is_mesh).then_some(("namespaceSelector", spared)),
                    (phase == Phase::Mutate).then(|| ("reinvocationPolicy", json!("IfNeeded"))),
                ];
                webhooks.push(fields.into_iter().chain(optional.into_iter().flatten()).collect::<Value>());
            }
        }
        json!({
            "apiVersion": "admissionregistration.k8s.io/v1",
            "kind": if phase == Phase::Mutate { "MutatingWebhookConfiguration" } else { "ValidatingWebhookConfiguration" },
            "metadata": {"name": "demarc", "labels": {"app.kubernetes.io/name": "demarc"}},
            "webhooks": webhooks,
        })
    }
}
