use std::collections::BTreeMap;

use crate::engine::prelude::*;
use crate::gitops::Loop;
use crate::k8s::pattern::{self, Segment};
use crate::text::counted;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "ownership/unset",
        summary: "An owner sets what it claims.",
        mode: Mode::Warn,
        ..RuleSpec::MESH
    },
    explanation: r#"
Only `demarc audit` reports this: a label, annotation or field that a claim names, and that has no value on objects
that the claim matches. With the owner's `--repo`, a value that the repository does not declare counts too.

Nobody else may set it, so it stays absent, or as its creator left it.
"#,
    check: Check::Audit(|| Box::new(Unset::default())),
};

/// By claim and path: how many objects lack a value from the owner, and the first few.
#[derive(Default)]
struct Unset(BTreeMap<(String, String), Lacking>);

/// The objects that lack one claimed value.
#[derive(Default)]
struct Lacking {
    count: usize,
    /// The first few of them.
    examples: Vec<String>,
}

impl Auditor for Unset {
    fn visit(
        &mut self,
        cluster: &Cluster<'_>,
        stored: &StoredObject<'_>,
        _: &[Finding],
    ) -> Option<String> {
        let (id, object) = (&stored.resource.id, stored.resource.root());
        if id.namespace.starts_with("kube-") {
            return None;
        }
        for claim in stored
            .claims
            .iter()
            .filter(|claim| claim.zone.is_none() && !claim.binds_where_held)
        {
            let is_owners = |one: &Loop| cluster.policy.team_of_loop(one) == Some(claim.owner);
            let has_repo = cluster
                .repos
                .is_some_and(|repos| repos.all.iter().any(is_owners));
            let of_owner = stored
                .manifests
                .iter()
                .filter(|(team, _)| *team == claim.owner);
            let jsons: Vec<String> = of_owner.map(|(_, manifest)| manifest.json()).collect();
            let declared: Vec<Resource> = jsons
                .iter()
                .map(|json| Resource::declared(id.clone(), json))
                .collect();
            for path in claim
                .written()
                .filter(|path| !path.is_empty() && has_room_for(object, path))
            {
                if is_set(object, path)
                    && (!has_repo || declared.iter().any(|it| is_set(it.root(), path)))
                {
                    continue;
                }
                let Lacking { count, examples } = self
                    .0
                    .entry((claim.name.clone(), pattern::describe(path)))
                    .or_default();
                *count += 1;
                if examples.len() < 3 {
                    examples.push(id.to_string());
                }
            }
        }
        None
    }

    fn finish(&self, _: &Cluster<'_>, _: &Coverage<'_>, _: &[Finding]) -> Vec<(ObjectId, String)> {
        let unset = self
            .0
            .iter()
            .map(|((claim, path), Lacking { count, examples })| {
                let (objects, examples) = (counted(*count, "object"), listed(examples));
                let message = format!(
                    "its owner has not set {path} on {objects}, such as {examples}, and nobody \
                 else may. Set it, or narrow the claim."
                );
                (ObjectId::new(POLICY_CLAIM, "", claim), message)
            });
        unset.collect()
    }
}

/// Whether the list entries that a path leads through exist. A claim on a container says nothing
/// where there is none.
fn has_room_for(object: Node<'_>, path: &[Segment]) -> bool {
    let through = path
        .iter()
        .rposition(|segment| !matches!(segment, Segment::Key(_)));
    through
        .and_then(|last| path.get(..=last))
        .is_none_or(|entries| is_set(object, entries))
}

fn is_set(object: Node<'_>, path: &[Segment]) -> bool {
    pattern::finds(object, path, |value| {
        !value.is_map() || value.children().next().is_some()
    })
}
