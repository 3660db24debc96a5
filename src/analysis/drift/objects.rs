//! Each mesh object against its intent: the loops' inventories and its own stamps, or the
//! repositories.

use std::collections::HashSet;

use jiff::Timestamp;

use super::declared::Declared;
use super::report::{ObjectState, ObjectStatus, blank};
use super::scope::NamespaceFilter;
use super::{managers, platform};
use crate::cluster::istiod::Version;
use crate::engine;
use crate::gitops::{self, Loops, Unmanaged};
use crate::inventory::{ClusterInventory, Repos};
use crate::k8s::{ObjectId, Resource, canonical, managed_fields};
use crate::policy::provenance::{AUTHORITY, COMMIT, DIGEST};
use crate::policy::{PLATFORM_WORKLOADS, Policy};
use crate::text::{clipped, listed, quoted};

/// Stamps are annotations, so whoever may write the object chooses their length.
const MAX_STAMP_LENGTH: usize = 400;

type StatusWithDetail = (ObjectStatus, Option<String>);

/// What an object's stamps say of its spec.
enum Stamped {
    Not,
    /// They are of another spec.
    Stale,
    WithoutCommit,
    WithCommit,
}

/// The state of each mesh object, and each other one that is edited in the platform zone, gravest first.
pub async fn survey(
    policy: &Policy,
    scope: &NamespaceFilter,
    loops: &Loops,
    repos: Option<&Repos>,
    cluster: &mut ClusterInventory,
) -> Vec<ObjectState> {
    let served = cluster.kinds(&[], &PLATFORM_WORKLOADS).await;
    let mut kinds = served.clone();
    kinds.retain(|served| served.kind().is_mesh());
    let declared = match repos {
        Some(repos) => Some(Declared::new(policy, repos, &kinds, cluster).await),
        None => None,
    };
    let intent = repos.map_or(loops, |repos| &repos.loops);
    let mut objects = Vec::new();
    let visit = |resource: Resource<'_>| {
        if scope.has(&resource.id.namespace) {
            let (object, stamped) = stored(policy, &resource, intent);
            let (mut status, mut detail) = match &declared {
                Some(declared) => against_repos(policy, &resource, &object, stamped, declared),
                None => against_loops(policy, &resource, &object, stamped, loops),
            };
            if status == ObjectStatus::Unknown
                && let Some((ObjectStatus::Edited, edit)) = platform::edit(policy, &resource)
            {
                (status, detail) = (ObjectStatus::Edited, Some(edit));
            }
            objects.push(ObjectState {
                status,
                detail,
                ..object
            });
        }
    };
    cluster.each(&kinds, visit).await;
    let present: HashSet<&ObjectId> = objects.iter().map(|object| &object.id).collect();
    let is_missing = |id: &&ObjectId| {
        id.kind().is_mesh()
            && scope.has(&id.namespace)
            && cluster.would_list(id)
            && !present.contains(id)
            && intent.declaring(id).any(|one| !one.may_be_elsewhere)
    };
    let missing: Vec<ObjectState> = intent
        .objects()
        .filter(is_missing)
        .map(|id| absent(policy, id, intent))
        .collect();
    objects.extend(missing);
    objects.extend(platform::survey(policy, scope, intent, &served, cluster).await);
    objects.sort_by(|a, b| (a.status, &a.id).cmp(&(b.status, &b.id)));
    objects
}

/// Whether a loop that was not read may be the one that should keep these objects.
pub fn may_have_unseen_loop(loops: &Loops, objects: &[ObjectState]) -> bool {
    let is_unaccounted =
        |it: &ObjectState| it.status == ObjectStatus::Unknown && it.declared_by.is_empty();
    !loops.unread.is_empty() && (loops.all.is_empty() || objects.iter().any(is_unaccounted))
}

fn absent(policy: &Policy, id: &ObjectId, intent: &Loops) -> ObjectState {
    let object = blank(policy, id, intent);
    let detail = format!(
        "{} declares it, but the cluster does not have it",
        listed(&object.declared_by)
    );
    ObjectState {
        status: ObjectStatus::Missing,
        detail: Some(detail),
        ..object
    }
}

fn stored(policy: &Policy, resource: &Resource<'_>, intent: &Loops) -> (ObjectState, Stamped) {
    let digest = canonical::of_spec(resource.root());
    let commit = stamp(resource, COMMIT);
    let written = stamp(resource, DIGEST);
    // A generated object is not stamped, so a commit with no digest is only its writer's word.
    let is_unchecked = policy.provenance.stamps && gitops::is_generated(resource.root());
    let is_stale = (written.is_some() || is_unchecked) && written != digest;
    let stamped = match commit {
        // With stamping off, nothing keeps the annotations true.
        _ if !policy.provenance.stamps => Stamped::Not,
        _ if is_stale => Stamped::Stale,
        _ if written.is_none() => Stamped::Not,
        None => Stamped::WithoutCommit,
        Some(_) => Stamped::WithCommit,
    };
    let object = ObjectState {
        commit: if is_stale { None } else { commit },
        authority: if matches!(stamped, Stamped::Not | Stamped::Stale) {
            None
        } else {
            stamp(resource, AUTHORITY)
        },
        digest,
        version: Some(Version::of(resource.root())),
        ..blank(policy, &resource.id, intent)
    };
    (object, stamped)
}

fn by_hand(object: &ObjectState) -> String {
    match &object.authority {
        Some(authority) => format!("edited by hand: {authority} wrote this spec with no commit"),
        None => "edited by hand: demarc did not see this spec written".to_owned(),
    }
}

fn by_owner(resource: &Resource<'_>) -> Option<StatusWithDetail> {
    Some((
        ObjectStatus::InSync,
        Some(format!(
            "it is kept by its owner: {}",
            resource.controller()?
        )),
    ))
}

fn orphaned(policy: &Policy, resource: &Resource<'_>, why: &str) -> StatusWithDetail {
    match engine::orphan_exception(policy, resource, Timestamp::now()) {
        Some(name) => (
            ObjectStatus::Unknown,
            Some(format!("{why}, which Exception {name} allows")),
        ),
        None => (ObjectStatus::Orphaned, Some(why.to_owned())),
    }
}

fn against_loops(
    policy: &Policy,
    resource: &Resource<'_>,
    object: &ObjectState,
    stamped: Stamped,
    loops: &Loops,
) -> StatusWithDetail {
    let unknown = |why: &str| (ObjectStatus::Unknown, Some(why.to_owned()));
    match loops.unmanaged(resource) {
        Some(_) if let Some(verdict) = by_owner(resource) => return verdict,
        Some(Unmanaged::Unknown(why)) => return unknown(&why),
        Some(Unmanaged::Orphan) => {
            return orphaned(
                policy,
                resource,
                "no loop, Helm release or owner accounts for it",
            );
        }
        None => {}
    }
    let is_of_flux = loops.declaring(&resource.id).any(|one| one.is_stamped);
    let is_only_of_flux = is_of_flux && loops.declaring(&resource.id).all(|one| one.is_stamped);
    let is_first_spec = Version::of(resource.root()).generation <= 1;
    let managers = || managed_fields::read(resource.json).unwrap_or_default();
    match stamped {
        Stamped::Not if policy.provenance.stamps => {
            unknown("its spec is older than stamping; --repo compares it")
        }
        Stamped::Not => unknown("the Mesh has no `provenance: {stamp: true}`; --repo compares it"),
        // Flux's commit is stamped on the whole spec, even where it has left someone's field in
        // place.
        Stamped::WithCommit
            if is_only_of_flux
                && let Some((path, manager)) = managers::beside_flux(&managers()) =>
        {
            let detail = format!(
                "edited by hand: {path} was set with {}, and Flux leaves it",
                quoted(manager)
            );
            (ObjectStatus::Edited, Some(detail))
        }
        Stamped::WithCommit => (ObjectStatus::InSync, None),
        Stamped::WithoutCommit
            if !is_of_flux
                && (is_first_spec || managers::is_pipeline_without_commit(&managers())) =>
        {
            unknown("its pipeline supplies no commit; --repo compares it")
        }
        Stamped::WithoutCommit | Stamped::Stale => (ObjectStatus::Edited, Some(by_hand(object))),
    }
}

fn against_repos(
    policy: &Policy,
    resource: &Resource<'_>,
    object: &ObjectState,
    stamped: Stamped,
    declared: &Declared<'_>,
) -> StatusWithDetail {
    if object.declared_by.is_empty() {
        return by_owner(resource).unwrap_or_else(|| match declared.repos.loops.undeclared() {
            Unmanaged::Orphan => {
                orphaned(policy, resource, "it is in none of the given repositories")
            }
            Unmanaged::Unknown(why) => (ObjectStatus::Unknown, Some(why)),
        });
    }
    let Some(path) = declared.difference(resource, object.digest.as_deref()) else {
        return (ObjectStatus::InSync, None);
    };
    let difference = format!("{path} is not as in {}", listed(&object.declared_by));
    match stamped {
        Stamped::WithCommit => (
            ObjectStatus::Differs,
            Some(format!("{difference}, and a pipeline wrote it")),
        ),
        Stamped::Not => (
            ObjectStatus::Edited,
            Some(format!("edited by hand, or not yet applied: {difference}")),
        ),
        Stamped::WithoutCommit | Stamped::Stale => (
            ObjectStatus::Edited,
            Some(format!("{}, and {difference}", by_hand(object))),
        ),
    }
}

fn stamp(resource: &Resource<'_>, key: &'static str) -> Option<String> {
    let text = resource
        .root()
        .annotation(key)
        .peek_text()
        .filter(|text| !text.trim().is_empty())?;
    Some(clipped(text, MAX_STAMP_LENGTH).into_owned())
}
