//! Reads what a cluster holds of the baseline.

use super::live::{ClusterInventory, is_made_from_template};
use super::loop_users::LoopUsers;
use crate::baseline::Survey;
use crate::baseline::survey::Applier;
use crate::cluster::Served;
use crate::gitops::Loops;
use crate::k8s::Resource;

impl LoopUsers {
    /// The loops whose user and inventory are known, as a survey keeps them.
    pub fn appliers(&self, loops: &Loops) -> Vec<Applier> {
        let known = loops.all.iter().filter(|one| !one.may_be_elsewhere);
        known
            .filter_map(|one| {
                let (id, user) = (&one.running.as_ref()?.id, self.by_loop.get(&one.label)?);
                Some(Applier::new(id, user, one.inventory.as_ref()?))
            })
            .collect()
    }
}

impl ClusterInventory {
    /// Adds to a survey what it needs beyond the kinds that it has been `shown`. A kind that cannot
    /// be listed is noted in the survey, and is no error of the inventory.
    pub async fn finish_survey(&self, survey: &mut Survey, shown: &[Served]) {
        for kind in Survey::kinds() {
            let is_read = if shown.iter().any(|served| served.kind() == kind) {
                self.could_list(kind)
            } else {
                let listing = self.reader.each(kind, |resource: Resource<'_>| {
                    if !is_made_from_template(&resource) {
                        survey.add(&resource);
                    }
                });
                listing.await.is_ok()
            };
            if !is_read {
                survey.unread.insert(kind);
            }
        }
    }
}
