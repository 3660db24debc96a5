//! The survey of what a cluster stores.

use std::collections::{BTreeSet, HashMap};

use super::Survey;
use crate::analysis::audience::{Audience, Place};
use crate::analysis::map::MappedLoop;
use crate::analysis::map::boundary::MappedObject;
use crate::analysis::unfounded;
use crate::analysis::writers::Writers;
use crate::gitops::Loops;
use crate::inventory::ClusterInventory;
use crate::k8s::{ObjectId, Resource, kinds};

impl Survey {
    pub async fn of_cluster(audience: &Audience<'_>, mut cluster: ClusterInventory) -> Self {
        let mut survey = Self {
            is_of_cluster: true,
            ..Self::default()
        };
        let loops = cluster.loops().await;
        let writers = Writers::read(&cluster, loops, audience.policy, &[]).await;
        let loops = &writers.loops;
        let kinds = cluster
            .kinds(&[audience.policy], &[kinds::LIMIT_RANGE])
            .await;
        let mut unseen: BTreeSet<&ObjectId> = loops
            .objects()
            .filter(|id| loops.declaring(id).nth(1).is_some())
            .collect();
        let visit = |resource: Resource<'_>| {
            unseen.remove(&resource.id);
            survey
                .entries
                .extend(stored_entry(audience, &resource, loops));
            survey.visit(audience, &resource, loops, Some(&writers));
        };
        cluster.each(&kinds, visit).await;
        // Two loops can share an object of a kind that demarc has no other reason to read.
        for id in unseen {
            survey.entries.extend(stored_entry(
                audience,
                &Resource::declared(id.clone(), "{}"),
                loops,
            ));
        }
        survey.loops = MappedLoop::all(audience, loops);
        survey.errors = cluster.errors;
        let mut survey = survey.finished(audience, loops, &HashMap::new());
        unfounded::drop_from(&mut survey.verdicts, &cluster.sight);
        survey
    }
}

fn stored_entry(
    audience: &Audience<'_>,
    resource: &Resource<'_>,
    loops: &Loops,
) -> Option<MappedObject> {
    let entry = match audience.only() {
        Some((tenant, _)) if audience.place(&resource.id.namespace) != Place::Own => {
            MappedObject::of_own_loops(audience.policy, &resource.id, loops, tenant)
        }
        _ => MappedObject::of_cluster(audience.policy, resource, loops),
    };
    Some(entry?.shown_to(audience, Some(loops)))
}
