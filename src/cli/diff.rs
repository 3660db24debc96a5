//! `demarc diff`: what a change of policy would do to the objects that exist, as Markdown for its pull request.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use clap::ValueHint;
use jiff::Timestamp;

use super::{Exit, PolicyFolder, print};
use crate::cluster::Access;
use crate::engine::{self, Action, Finding, Writer};
use crate::inventory::secrets::without_quotes;
use crate::inventory::{Live, Resource};
use crate::k8s::pattern;
use crate::policy::{Claim, Place, Policy};
use crate::source::Input;
use crate::text::{counted, listed, one_line};

/// A pull request's comment holds 65,536 characters.
const SECTION_SIZE: usize = 10_000;

#[derive(clap::Args)]
#[command(after_help = "Exit status 1 means that something would newly be refused.

Examples:
  demarc diff --base main/policies --policy policies
  demarc diff --base main/policies --policy policies rendered/")]
pub struct Args {
    /// The policy as it is
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    base: PathBuf,
    #[command(flatten)]
    policy: PolicyFolder,
    /// The namespace of objects in the files that name none
    #[arg(long, short, value_name = "NS", default_value = "default")]
    namespace: String,
    /// Manifests to judge, or - for standard input. Without any, the cluster is read
    #[arg(value_name = "PATH", value_hint = ValueHint::AnyPath, conflicts_with_all = ["kubeconfig", "context"])]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    access: Access,
}

#[derive(Default)]
struct Differences {
    objects: usize,
    refused: Vec<[String; 4]>,
    admitted: Vec<[String; 4]>,
    /// Findings that come, go or change their action, with no denial on either side.
    otherwise: Vec<[String; 4]>,
    /// By field, old owner and new owner: the objects.
    owners: BTreeMap<[String; 3], BTreeSet<String>>,
}

pub fn run(args: &Args) -> anyhow::Result<Exit> {
    let (base, policy) = (crate::policy::load(&args.base, &engine::catalogue())?.policy, args.policy.load()?);
    let mut differences = Differences::default();
    let errors = if args.paths.is_empty() {
        super::block_on(async {
            let mut live = Live::connect(&args.access).await?;
            let kinds = live.kinds(&[&base, &policy], &[]).await;
            live.each(&kinds, |resource| differences.see([&base, &policy], &resource)).await;
            Ok(live.errors)
        })?
    } else {
        let input = Input::read(&args.paths, &args.namespace);
        super::note_skipped(&input.skipped);
        for (manifest, json) in input.manifests.iter().map(|manifest| (manifest, manifest.json())) {
            differences.see([&base, &policy], &Resource::declared(manifest.id(), &json));
        }
        input.errors
    };
    let unread: Vec<[String; 1]> = errors.iter().map(|error| [without_quotes(error)]).collect();
    print(&(differences.markdown() + &section("Incomplete", ["Could not be read"], &unread)))?;
    Ok(match super::output::exit(&[], &errors) {
        Exit::Clean if !differences.refused.is_empty() => Exit::Refused,
        exit => exit,
    })
}

/// The content's findings, and those of the zones if the namespace's owner wrote it. A zone's denial would hide the rest.
fn findings(policy: &Policy, resource: &Resource<'_>) -> BTreeMap<(&'static str, String), Finding> {
    let admit = |writer: Writer<'static>| engine::admit(policy, &resource.creation(writer), Timestamp::now());
    let of_zones = admit(Writer::Owner).into_iter().filter(|finding| finding.rule.starts_with("zone/"));
    of_zones
        .chain(admit(Writer::Unrecorded))
        .map(|finding| ((finding.rule, finding.path.to_string()), finding))
        .collect()
}

impl Differences {
    fn see(&mut self, policies: [&Policy; 2], resource: &Resource<'_>) {
        self.objects += 1;
        let [before, after] = policies.map(|policy| findings(policy, resource));
        for key @ (rule, path) in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
            let (was, is) = (before.get(key), after.get(key));
            let row = |last: String| [resource.id.to_string(), (*rule).to_owned(), path.clone(), last];
            let [from, to] = [was, is].map(|finding| finding.map(|finding| finding.action));
            let change = || [from, to].map(|action| action.map_or("nothing", Action::name)).join(" → ");
            match (from, to) {
                _ if from == to => {}
                (_, Some(Action::Deny)) => self.refused.extend(is.map(|finding| row(finding.message.clone()))),
                (Some(Action::Deny), _) => self.admitted.push(row(change())),
                _ => self.otherwise.push(row(change())),
            }
        }
        self.see_owners(policies, resource);
        let [was, is] =
            policies.map(|policy| policy.zone_team(&resource.id.namespace).map_or("nobody", |team| &team.name));
        if was != is && !resource.id.namespace.is_empty() {
            self.owners.entry(["(zone)", was, is].map(str::to_owned)).or_default().insert(resource.id.to_string());
        }
    }

    fn see_owners(&mut self, policies: [&Policy; 2], resource: &Resource<'_>) {
        let [old, new] = policies.map(|policy| (policy, resource.id.claims(policy, &resource.metadata)));
        if old.1.is_empty() && new.1.is_empty() {
            return;
        }
        let mut object = resource.value().clone();
        let mut places: Vec<Place> =
            Place::leaves(new.0, resource.id.kind(), &object).into_iter().map(|(place, _)| place).collect();
        // A field changes its owner even where it has no value yet.
        let named = old.1.iter().chain(&new.1).filter(|claim| claim.zone.is_none()).flat_map(|claim| claim.written());
        let plain = named.filter(|path| !path.is_empty() && pattern::leading_names(path).len() == path.len());
        let unset: Vec<_> =
            plain.filter(|path| !places.iter().any(|place| pattern::contains(path, &place.pattern))).collect();
        places.extend(unset.into_iter().map(|path| Place::of(path.clone())));
        let paths: Vec<_> = places.iter().map(|place| place.set(&mut object, None)).collect();
        let json = object.to_string();
        let [before, after] = [old, new].map(|(policy, claims)| {
            let name = |claim: Option<&&Claim>| {
                claim.map_or("nobody".to_owned(), |claim| policy.team(claim.owner).name.clone())
            };
            let fields = engine::covering(policy, &claims, resource.id.kind(), &json, &paths);
            fields
                .iter()
                .map(|covering| name(covering.first()))
                .chain([name(claims.iter().find(|claim| claim.lifecycle))])
                .collect::<Vec<_>>()
        });
        let fields = places.iter().map(Place::to_string).chain(["(lifecycle)".to_owned()]);
        for (field, (was, is)) in fields.zip(before.into_iter().zip(after)).filter(|(_, (was, is))| was != is) {
            self.owners.entry([field, was, is]).or_default().insert(resource.id.to_string());
        }
    }

    fn markdown(&self) -> String {
        let with_objects =
            |([field, was, is], objects): (&[String; 3], _)| [field.clone(), was.clone(), is.clone(), listed(objects)];
        let owners: Vec<[String; 4]> = self.owners.iter().map(with_objects).collect();
        let (refused, admitted, objects) = (self.refused.len(), self.admitted.len(), counted(self.objects, "object"));
        let owned = counted(owners.len(), "field");
        [
            format!("## Policy change\n\nOn {objects}: {refused} newly refused, {admitted} newly admitted, {owned} with another owner.\n"),
            section("Newly refused", ["Object", "Rule", "Path", "Why"], &self.refused),
            section("Newly admitted", ["Object", "Rule", "Path", "Change"], &self.admitted),
            section("Fields that change owner", ["Field", "From", "To", "On"], &owners),
            section("Warnings, records and patches", ["Object", "Rule", "Path", "Change"], &self.otherwise),
        ]
        .concat()
    }
}

fn section<const N: usize>(title: &str, head: [&str; N], rows: &[[String; N]]) -> String {
    if rows.is_empty() {
        return String::new();
    }
    let mut text = format!("\n### {title}\n\n| {} |\n{}|\n", head.join(" | "), "|---".repeat(N));
    for (shown, row) in rows.iter().enumerate() {
        if text.len() > SECTION_SIZE {
            return text + &format!("\n… and {} more.\n", rows.len() - shown);
        }
        text += &format!("| {} |\n", row.each_ref().map(|cell| escaped(cell)).join(" | "));
    }
    text
}

/// As a code span, in which nothing is markup, a link or a mention.
fn escaped(text: &str) -> String {
    if text.is_empty() {
        String::new()
    } else {
        format!("`{}`", one_line(text).replace('`', "'").replace('\\', "∖").replace('|', "\\|"))
    }
}
