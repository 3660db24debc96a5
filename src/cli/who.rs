//! `demarc who`: who owns an object or a field, by which claim, and whom that outranks.

use std::path::PathBuf;

use anyhow::{Context, bail};
use serde_json::{Value, json};

use super::{Exit, PolicyFolder, note, print};
use crate::engine;
use crate::k8s::{Kind, kinds, pattern};
use crate::policy::{Claim, Mode, ObjectRef, Place, Policy, Zone};
use crate::source::Input;
use crate::text::{listed, one_line, quoted, suggestion};

#[derive(clap::Args)]
#[command(
    override_usage = "demarc who --policy DIR KIND/NAME [-n NS] [PATH]\n       demarc who --policy DIR -f FILE [PATH]"
)]
#[command(after_help = "Examples:
  demarc who --policy policies Namespace/shop 'metadata.labels[pod-security.kubernetes.io/enforce]'
  demarc who --policy policies Deployment/search -n shop \"$.spec.template.spec.containers[?@.name=='model'].resources\"
  kubectl get resourcequota -n shop -o yaml | demarc who --policy policies -f -")]
pub struct Args {
    #[command(flatten)]
    policy: PolicyFolder,
    /// KIND/NAME, unless -f is given; then a field, as a denial writes it or as JSONPath
    #[arg(value_name = "KIND/NAME, PATH", num_args = 0..=2, required_unless_present = "file")]
    words: Vec<String>,
    /// The namespace of an object that names none
    #[arg(long, short, value_name = "NS", default_value = "default")]
    namespace: String,
    /// Manifests to answer for, or - for standard input. Their labels and list entries settle selectors and filters
    #[arg(long = "filename", short = 'f', value_name = "FILE")]
    file: Option<PathBuf>,
}

pub fn run(args: &Args) -> anyhow::Result<Exit> {
    let policy = args.policy.load()?;
    let query = |word: Option<&String>| word.map(|text| Place::parse(text).map_err(anyhow::Error::msg)).transpose();
    let answers: Vec<String> = match (&args.file, args.words.as_slice()) {
        (Some(file), [] | [_]) => {
            let (input, query) = (Input::read(std::slice::from_ref(file), &args.namespace), query(args.words.first())?);
            if let Some(error) = input.errors.first() {
                bail!(error.to_line());
            }
            anyhow::ensure!(!input.manifests.is_empty(), "{} holds no manifest", file.display());
            let subjects = input
                .manifests
                .iter()
                .map(|manifest| Subject::new(&policy, manifest.key(), Some(manifest.tree.to_json())));
            subjects.map(|subject| subject.answer(query.as_ref())).collect()
        }
        (None, [object, ..]) => {
            let (kind, name) = object
                .split_once('/')
                .filter(|(_, name)| !name.is_empty())
                .context("expected KIND/NAME, such as Deployment/web")?;
            let kind = resolve_kind(&policy, kind)?;
            let namespace = match kind {
                kinds::NAMESPACE => name,
                _ if kind.is_cluster_scoped() => "",
                _ => &args.namespace,
            };
            vec![Subject::new(&policy, (kind, namespace, name), None).answer(query(args.words.get(1))?.as_ref())]
        }
        _ => bail!("give KIND/NAME or -f FILE, but not both"),
    };
    print(&answers.join("\n")).map(|()| Exit::Clean)
}

const SHORT_NAMES: [(&str, &str); 10] = [
    ("ns", "Namespace"),
    ("deploy", "Deployment"),
    ("sts", "StatefulSet"),
    ("ds", "DaemonSet"),
    ("svc", "Service"),
    ("cm", "ConfigMap"),
    ("quota", "ResourceQuota"),
    ("netpol", "NetworkPolicy"),
    ("vs", "VirtualService"),
    ("dr", "DestinationRule"),
];

/// Takes a kind in any case, singular or plural, and without its group where that is clear.
fn resolve_kind<'a>(policy: &'a Policy, typed: &'a str) -> anyhow::Result<Kind<'a>> {
    let wanted = Kind::parse(SHORT_NAMES.iter().find(|(short, _)| *short == typed).map_or(typed, |(_, long)| long));
    let mut all: Vec<Kind> = policy.claims.kinds.iter().map(|kind| Kind::parse(kind)).collect();
    all.extend(kinds::known());
    all.sort_unstable();
    all.dedup();
    let is_named =
        |kind: &Kind<'_>| [kind.name, &kind.plural()].iter().any(|name| name.eq_ignore_ascii_case(wanted.name));
    let named: Vec<Kind> = all
        .iter()
        .copied()
        .filter(|kind| is_named(kind) && (wanted.group.is_empty() || wanted.group == kind.group))
        .collect();
    match (named.iter().find(|kind| kind.group == wanted.group), named.as_slice()) {
        (Some(kind), _) | (None, [kind]) => Ok(*kind),
        (None, []) if wanted.group.contains('.') => {
            if let Some(namesake) = all.iter().find(|kind| is_named(kind)) {
                note(&format!("warning: nothing in the policy names {}. Did you mean `{namesake}`?", quoted(typed)));
            }
            Ok(wanted)
        }
        (None, []) => bail!("unknown kind {}. {}", quoted(typed), suggestion(typed, all.iter().map(|kind| kind.name))),
        (None, _) => bail!("{} can be any of {}", quoted(typed), listed(named)),
    }
}

struct Subject<'a> {
    policy: &'a Policy,
    target: ObjectRef<'a>,
    /// `None` where only its name is known.
    object: Option<Value>,
}

impl<'a> Subject<'a> {
    fn new(policy: &'a Policy, (kind, namespace, name): (Kind<'a>, &'a str, &'a str), object: Option<Value>) -> Self {
        Self { policy, target: ObjectRef::new(kind, namespace, name), object }
    }

    /// The claims that apply, highest first. Without the object, those with a selector may or may not.
    fn claims(&self) -> Vec<&'a Claim> {
        let labels = self.object.as_ref().map(|object| object.pointer("/metadata/labels"));
        self.policy.claims_in_force(self.target, |claim| {
            labels.is_none_or(|labels| claim.objects.selects(|key| labels?.get(key)?.as_str()))
        })
    }

    fn is_certain(&self, claim: &Claim) -> bool {
        self.object.is_some() || claim.objects.selector.is_empty()
    }

    fn answer(&self, query: Option<&Place>) -> String {
        let mut lines =
            vec![format!("{} {}", self.target, query.map(Place::to_string).unwrap_or_default()).trim_end().to_owned()];
        lines.extend(query.map_or_else(|| self.whole(), |query| self.field(query)));
        lines.iter().map(|line| format!("{}\n", one_line(line))).collect()
    }

    fn whole(&self) -> Vec<String> {
        let claims = self.claims();
        let lifecycle: Vec<&Claim> =
            claims.iter().copied().filter(|claim| claim.lifecycle && self.is_certain(claim)).collect();
        let mut lines = self.ranking("lifecycle", &lifecycle);
        lines.extend((!claims.is_empty()).then(|| "  claims, highest first:".to_owned()));
        lines.extend(claims.iter().map(|claim| format!("    {}: {}", self.describe(claim, false), claim.summary)));
        lines
    }

    fn field(&self, query: &Place) -> Vec<String> {
        if self.policy.is_free(self.target.kind, &pattern::leading_names(&query.pattern)) {
            return vec![
                "  owner: nobody. No claim covers status, finalizers or what the server or demarc keeps.".to_owned(),
            ];
        }
        let claims = self.claims();
        let certain: Vec<&Claim> = claims.iter().copied().filter(|claim| self.is_certain(claim)).collect();
        let mut object = self.object.clone().unwrap_or(json!({}));
        let path = query.set(&mut object, None);
        let owners = engine::covering(self.policy, &certain, self.target.kind, &object.to_string(), &[path]).concat();
        let mut others = Vec::new();
        for claim in claims.iter().filter(|claim| !owners.iter().any(|owner| std::ptr::eq(*owner, **claim))) {
            let Some(part) = claim.part_of(&query.pattern) else { continue };
            // With the object at hand, the engine has already answered for this very place.
            if self.object.is_none() || part.len() > query.pattern.len() {
                others.push(format!(
                    "  in part, or perhaps: {}: {}",
                    self.describe(claim, false),
                    pattern::describe(&part)
                ));
            }
        }
        if owners.is_empty() && !others.is_empty() {
            return [vec!["  owner: no claim is sure to cover all of it.".to_owned()], others].concat();
        }
        let is_lifecycle =
            query.to_string().starts_with("metadata.ownerReferences") && owners.iter().any(|claim| claim.lifecycle);
        [self.ranking(if is_lifecycle { "lifecycle" } else { "owner" }, &owners), others].concat()
    }

    fn ranking(&self, what: &str, claims: &[&Claim]) -> Vec<String> {
        let Some((first, rest)) = claims.split_first() else {
            let free = match self.target.namespace.map(|namespace| self.policy.zone(namespace)) {
                Some(Zone::Tenant(team, _)) => format!("It is in the zone of tenant {team}."),
                _ => "It is left to RBAC.".to_owned(),
            };
            return vec![format!("  {what}: unclaimed. {free}")];
        };
        let is_lifecycle = what == "lifecycle";
        let other = |claim: &&Claim| {
            let relation = if claim.owner == first.owner { "also as" } else { "outranks" };
            format!("    {relation} {}", self.describe(claim, is_lifecycle))
        };
        let owner =
            format!("  {what}: {}, by claim {}", self.policy.team(first.owner), self.terms(first, is_lifecycle));
        [owner].into_iter().chain(rest.iter().map(other)).collect()
    }

    fn describe(&self, claim: &Claim, is_lifecycle: bool) -> String {
        format!("{}, by claim {}", self.policy.team(claim.owner).name, self.terms(claim, is_lifecycle))
    }

    fn terms(&self, claim: &Claim, is_lifecycle: bool) -> String {
        let keys = || listed(claim.objects.selector.iter().map(|requirement| &requirement.key));
        let terms = [
            Some(if claim.restores && !is_lifecycle { "restores" } else { "denies" }.to_owned()),
            claim.first_value_is_free.then(|| "onCreate: allow".to_owned()),
            claim
                .mode
                .or(Some(engine::mode_of_claims(self.policy, claim, is_lifecycle))
                    .filter(|mode| *mode != Mode::Enforce))
                .map(|mode| format!("mode: {}", mode.name())),
            (!self.is_certain(claim)).then(|| format!("only if its selector on {} matches; -f tells", keys())),
        ];
        format!("{} ({})", claim.name, listed(terms.into_iter().flatten()))
    }
}
