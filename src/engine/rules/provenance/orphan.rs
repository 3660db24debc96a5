use crate::engine::prelude::*;
use crate::gitops::Unmanaged;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "provenance/orphan",
        summary: "Every mesh or claimed object comes from Git.",
        mode: Mode::Warn,
        ..RuleSpec::MESH
    },
    explanation: r#"
Only `demarc audit` reports this: a mesh or claimed object that no Flux inventory, Argo CD application, Helm release
or controlling owner accounts for. With `--repo`, an object with no controlling owner must also be in one of the
repositories.

Where a source could not be read, the object is reported as unknown, not as an orphan. demarc never deletes one.
"#,
    check: Check::Audit(|| Box::new(Orphans)),
};

const CURE: &str = "Add it to its team's repository, or delete it.";

struct Orphans;

impl Auditor for Orphans {
    fn visit(
        &mut self,
        cluster: &Cluster<'_>,
        stored: &StoredObject<'_>,
        _: &[Finding],
    ) -> Option<String> {
        let id = &stored.resource.id;
        // Kubernetes makes these by itself.
        let is_built_in =
            id.namespace.starts_with("kube-") || (id.kind() == NAMESPACE && id.name == "default");
        let is_claimed = !is_built_in && stored.claims.iter().any(|claim| claim.zone.is_none());
        if !(id.kind().is_mesh() || is_claimed) || stored.resource.controller().is_some() {
            return None;
        }
        let (unmanaged, why) = match cluster.repos {
            Some(repos) if stored.manifests.is_empty() => (
                repos.undeclared(),
                format!("it is in none of the given repositories. {CURE}"),
            ),
            Some(_) => (
                cluster.loops.unmanaged(stored.resource)?,
                "it is in a repository, but no loop of this cluster applies it. Add it to its \
                 team's loop."
                    .to_owned(),
            ),
            None => (
                cluster.loops.unmanaged(stored.resource)?,
                format!(
                    "no Flux inventory, Argo CD application, Helm release or owner accounts \
                     for it. {CURE}"
                ),
            ),
        };
        Some(match unmanaged {
            Unmanaged::Orphan => format!("orphaned: {why}"),
            Unmanaged::Unknown(why) => format!("unknown: {why}."),
        })
    }
}
