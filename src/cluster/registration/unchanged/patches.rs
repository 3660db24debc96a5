//! The writes that `/mutate` may patch although they change nothing: those of an object whose
//! stamps or record are not as they should be.

use serde_json::json;

use super::teams::{HAS_FEW_GROUPS, is_member, within};
use super::{is_matched, is_of_kinds};
use crate::cluster::registration::conditions::{all, any};
use crate::gitops::{self, flux};
use crate::k8s::{Kind, kinds};
use crate::policy::provenance::{AUTHORITY, COMMIT, DIGEST, GENERATION};
use crate::policy::{Claim, DECLARED, Policy, RELEASE, Team};

const MANAGERS: &str = "object.metadata.?managedFields.orValue([])";

pub fn may_be_patched(policy: &Policy, is_mesh: bool, room: usize) -> String {
    let mut tests: Vec<String> = Vec::new();
    if is_mesh && policy.provenance.stamps {
        tests.push(may_have_wrong_stamps());
    }
    if policy.settles_unclaimed || policy.claims.has_held {
        tests.push(has_annotation(RELEASE));
        tests.push(all([
            may_be_recorded(policy),
            format!("!{}", has_settled_record(policy, room)),
        ]));
    }
    any(tests)
}

/// CEL for stamps that a Kustomization's apply would repair, or that have lost their digest. CEL
/// cannot work out a digest, so it goes by the generation for which demarc last saw that it fits.
fn may_have_wrong_stamps() -> String {
    let generation: &str = "oldObject.metadata.?generation.orValue(1)";
    let is_behind: String = format!(
        "object.metadata.annotations[?{}] != \
         ({generation} > 1 ? optional.of(string({generation})) : optional.none())",
        json!(GENERATION)
    );
    // demarc writes after the API server has credited the writer, so its digest is no manager's.
    let is_supplied: String = format!(
        "{MANAGERS}.exists(m, m[?\"fieldsV1\"][?\"f:metadata\"][?\"f:annotations\"][?{}].hasValue())",
        json!(format!("f:{DIGEST}"))
    );
    let lacks_commit: String = format!("!{}", has_annotation(COMMIT));
    let may_be_repaired: String = all([
        any([is_by_kustomization(), has_manager(&[flux::MANAGER])]),
        any([lacks_commit, is_behind, is_supplied]),
    ]);
    let is_generated: String = any([
        "has(object.metadata.ownerReferences)".to_owned(),
        has_annotation(flux::RECONCILE),
    ]);
    let is_left_over: String = all([is_generated, any([COMMIT, AUTHORITY].map(has_annotation))]);
    format!(
        "({} ? {may_be_repaired} : {is_left_over})",
        has_annotation(DIGEST)
    )
}

/// CEL for the writes that the record of who declares what may have to follow.
fn may_be_recorded(policy: &Policy) -> String {
    let mut tests: Vec<String> = Vec::new();
    if policy.settles_unclaimed {
        let claimed = policy.claims.kinds.iter().map(|it| Kind::parse(it));
        tests.push(is_of_kinds(&Vec::from_iter(
            claimed.chain([kinds::NAMESPACE]),
        )));
    }
    let claims = policy.claims.documents.iter();
    let held: Vec<&Claim> = claims.filter(|it| it.binds_where_held).collect();
    let owners: Vec<&Team> = held.iter().map(|it| policy.team(it.owner)).collect();
    tests.push(all([
        is_matched(held.iter().map(|claim| &claim.objects)),
        any([
            has_annotation(DECLARED),
            format!("!{HAS_FEW_GROUPS}"),
            is_member(policy, &owners),
        ]),
    ]));
    any(tests)
}

/// CEL for an apply by a Kustomization that has the object to itself, as the record already says.
fn has_settled_record(policy: &Policy, room: usize) -> String {
    let record: String = annotation_or(DECLARED, "");
    let is_lone: String = format!(
        "{record}.matches({})",
        json!(r#"^\[\{"team":"[^"\\]*","loop":"Kustomization [^"\\]*","since":"[^"\\]*"\}\]$"#)
    );
    let [namespace, name] = [flux::NAMESPACE_LABEL, flux::NAME_LABEL]
        .map(|key| format!("object.metadata.?labels[?{}].orValue(\"\")", json!(key)));
    let has_marks: String =
        format!(r#"{record}.contains("\"Kustomization " + {namespace} + "/" + {name} + "\"")"#);
    let other_tools: Vec<&str> = gitops::loop_kinds()
        .filter_map(gitops::manager_of)
        .filter(|manager| *manager != flux::MANAGER)
        .collect();
    let is_of_writers_team = |teams: &[&Team]| {
        any(teams.iter().map(|team| {
            let start: String = format!("[{{\"team\":{},", json!(team.name));
            all([
                format!("r.startsWith({})", json!(start)),
                is_member(policy, &[team]),
            ])
        }))
    };
    all([
        is_by_kustomization(),
        is_lone,
        has_marks,
        format!("!{}", has_manager(&other_tools)),
        HAS_FEW_GROUPS.to_owned(),
        format!(
            "[{record}].all(r, {})",
            within(room, &Vec::from_iter(policy.teams()), is_of_writers_team)
        ),
    ])
}

fn is_by_kustomization() -> String {
    format!(
        "request.?options[?\"fieldManager\"].orValue(\"\") == {}",
        json!(flux::MANAGER)
    )
}

fn has_manager(names: &[&str]) -> String {
    format!(
        "{MANAGERS}.exists(m, m.?manager.orValue(\"\") in {})",
        json!(names)
    )
}

fn has_annotation(key: &str) -> String {
    format!("object.metadata.?annotations[?{}].hasValue()", json!(key))
}

fn annotation_or(key: &str, absent: &str) -> String {
    format!(
        "object.metadata.?annotations[?{}].orValue({})",
        json!(key),
        json!(absent)
    )
}
