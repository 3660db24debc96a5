//! One pass over what a policy is about in a cluster.

use std::collections::BTreeSet;
use std::io::{IsTerminal, Write};

use kube::api::ListParams;

use super::Resource;
use super::loops::{Loop, Loops};
use crate::cluster::{Access, Reader, Served};
use crate::engine::RULES;
use crate::k8s::{Kind, kinds};
use crate::policy::Policy;
use crate::source::Diagnostic;
use crate::text::{counted, listed, one_line};

pub struct Live {
    pub reader: Reader,
    /// What could not be listed. A result with any is not a clean one.
    pub errors: Vec<Diagnostic>,
    /// The kinds among them.
    unlisted: BTreeSet<String>,
    /// Whether to keep its progress off stderr.
    pub is_quiet: bool,
    /// RBAC has no way to grant their metadata without their data.
    pub lists_secrets: bool,
}

impl Live {
    pub async fn connect(access: &Access) -> anyhow::Result<Self> {
        let reader = Reader::new(access.client().await?);
        reader.groups().await?;
        Ok(Self { reader, errors: Vec::new(), unlisted: BTreeSet::new(), is_quiet: false, lists_secrets: true })
    }

    fn say(&self, line: &str, is_passing: bool) {
        let mut stderr = std::io::stderr();
        // With stderr gone, there is nowhere to say so.
        let _ = match (stderr.is_terminal(), is_passing) {
            _ if self.is_quiet => Ok(()),
            (true, true) => write!(stderr, "\r\x1b[K{line}"),
            (true, false) => writeln!(stderr, "\r\x1b[K{line}"),
            (false, true) => Ok(()),
            (false, false) => writeln!(stderr, "{line}"),
        };
    }

    pub fn could_list(&self, kind: Kind<'_>) -> bool {
        !self.unlisted.contains(&kind.to_string()) && !self.unlisted.contains(kind.group)
    }

    fn fail(&mut self, what: String, error: &anyhow::Error) {
        self.errors.push(Diagnostic::error(one_line(&crate::cluster::explain(error)).into_owned(), None));
        self.unlisted.insert(what);
    }

    /// Every mesh kind, those that the policies' rules and claims read, and `more`. Missing ones are noted.
    pub async fn kinds(&mut self, policies: &[&Policy], more: &[Kind<'_>]) -> Vec<Served> {
        let claimed = policies.iter().flat_map(|policy| &policy.claims.kinds).map(|kind| Kind::parse(kind));
        let mut wanted: BTreeSet<Kind> = claimed.chain(more.iter().copied()).collect();
        wanted.extend(RULES.iter().flat_map(|rule| rule.spec.kinds));
        wanted.retain(|kind| self.lists_secrets || *kind != kinds::SECRET);
        let all_groups = self.reader.groups().await.unwrap_or_default().iter().map(|group| group.name.clone());
        let mesh_groups = all_groups.filter(|group| Kind { name: "", group }.is_mesh());
        let groups: BTreeSet<String> = mesh_groups.chain(wanted.iter().map(|kind| kind.group.to_owned())).collect();
        let mut served = Vec::new();
        for group in groups {
            match self.reader.kinds_of(&group).await {
                Ok(kinds) => {
                    served.extend(kinds.into_iter().filter(|it| it.kind().is_mesh() || wanted.contains(&it.kind())))
                }
                Err(error) => self.fail(group, &error),
            }
        }
        let is_missing = |kind: &&Kind<'_>| self.could_list(**kind) && served.iter().all(|it| it.kind() != **kind);
        let missing: Vec<String> = wanted.iter().filter(is_missing).map(Kind::to_string).collect();
        if !missing.is_empty() {
            self.say(&format!("note: the cluster has no CRD for {}", missing.join(", ")), false);
        }
        served
    }

    /// Pods and their like are left out where they were made from a workload's template, which stands for them.
    pub async fn each(&mut self, kinds: &[Served], mut visit: impl FnMut(Resource<'_>)) {
        const TEMPLATED: [Kind; 3] = [kinds::POD, kinds::REPLICA_SET, kinds::JOB];
        for (position, served) in kinds.iter().enumerate() {
            let (kind, mut count) = (served.kind(), 0);
            let progress =
                |count: usize| format!("[{}/{}] {kind}: {}", position + 1, kinds.len(), counted(count, "object"));
            let listing = self.reader.list(served, ListParams::default(), false, |json| {
                let resource = Resource::new(kind, json);
                let is_copy = TEMPLATED.contains(&kind)
                    && resource.metadata.controller().is_some_and(|owner| kinds::WORKLOADS.contains(&owner));
                count += 1;
                if count % 500 == 0 {
                    self.say(&progress(count), true);
                }
                if !is_copy {
                    visit(resource);
                }
            });
            match listing.await {
                Ok(_) if count > 0 => self.say(&progress(count), false),
                Ok(_) => {}
                Err(error) => self.fail(kind.to_string(), &error),
            }
        }
    }

    /// Of a custom kind, from its CRD. Null where that cannot be read.
    pub async fn schema(&mut self, served: &Served) -> serde_json::Value {
        let schema = self.reader.schema(served).await;
        schema.inspect_err(|error| self.fail(format!("the CRD of {}", served.kind()), error)).unwrap_or_default()
    }

    pub async fn loops(&mut self) -> Loops {
        let mut loops = Loops::default();
        for kind in Loop::KINDS {
            match self.reader.values(kind).await {
                Ok(objects) => objects.iter().for_each(|object| loops.add(Loop::read(kind, object))),
                Err(error) => {
                    loops.unread.push(format!("{}s", kind.name));
                    self.fail(kind.to_string(), &error);
                }
            }
        }
        self.say(&format!("loops: {}", listed(loops.all.iter().map(|one| one_line(&one.label)))), false);
        loops
    }

    /// Helm keeps each release in a Secret. Only their names and labels are fetched.
    pub async fn add_helm_releases(&mut self, loops: &mut Loops) {
        if !self.lists_secrets {
            return;
        }
        let (secrets, releases) = (Served::core(kinds::SECRET), loops.helm_releases.insert(Default::default()));
        // A release that was uninstalled with its history kept still has its superseded revisions.
        let current = ListParams::default().labels("owner=helm,status notin (uninstalled,superseded)");
        let listing = self.reader.list(&secrets, current, true, |json| {
            let metadata = super::Metadata::of(json);
            releases.extend(metadata.label("name").map(|name| (metadata.namespace.clone(), name.to_owned())));
        });
        if let Err(error) = listing.await {
            loops.unread.push("Helm releases".to_owned());
            self.fail("Helm releases".to_owned(), &error);
        }
    }
}
