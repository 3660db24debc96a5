//! What a tenant sees of the other teams' part in one of its objects.

use super::{ABSENT, FieldView, MappedObject, Owner, claim_id};
use crate::analysis::audience::{ANOTHER_TENANT, Audience, Place, WITHHELD};
use crate::analysis::replay::is_bookkeeping;
use crate::gitops::Loops;
use crate::policy::{Claim, Team};

impl MappedObject {
    /// The other teams had to be merged to tell what is stored. Of them, only that result and whom
    /// to ask are shown. `loops` are those of the cluster, and `None` for repositories.
    pub fn shown_to(mut self, audience: &Audience<'_>, loops: Option<&Loops>) -> Self {
        let Some((tenant, _)) = audience.only() else {
            return self;
        };
        for declarer in &mut self.declared_by {
            let is_own = declarer.team.as_ref() == Some(&tenant.name);
            if !is_own && !sees_source(audience, loops, &declarer.through) {
                declarer.through = WITHHELD.to_owned();
            }
            declarer.team = declarer
                .team
                .as_deref()
                .map(|name| shown_name(audience, name));
        }
        self.declared_by
            .dedup_by(|a, b| a.team == b.team && a.through == b.through);
        self.fields
            .retain(|field| field.declared.contains_key(&tenant.name) || field.merged() != ABSENT);
        for field in &mut self.fields {
            withhold_declared(audience, tenant, field);
        }
        self.refused
            .retain(|it| it.team.as_ref() == Some(&tenant.name));
        // A loop's marks name the loop.
        self.labels.retain(|key, value| {
            !is_bookkeeping(&["metadata", "labels", key])
                && !audience.names_another(key)
                && !audience.names_another(value)
        });
        if self.teams.iter().any(|team| !audience.knows(*team)) {
            self.suggested_claim = None;
        }
        self.teams.retain(|team| audience.knows(*team));
        self.zone = self.zone.as_deref().map(|name| shown_name(audience, name));
        if audience.place(&self.id.namespace) != Place::Own {
            self.withhold_claims(audience);
        }
        self
    }

    /// Outside the tenant's namespaces, Claims that have nothing to do with it match too.
    fn withhold_claims(&mut self, audience: &Audience<'_>) {
        let claims = &audience.policy.claims;
        let seen: Vec<&Claim> = claims
            .documents
            .iter()
            .chain(&claims.zone)
            .filter(|it| audience.sees_claim(it))
            .collect();
        let is_seen = |owner: &Owner| seen.iter().any(|claim| claim.name == owner.claim);
        self.claims
            .retain(|id| seen.iter().any(|claim| claim_id(claim) == *id));
        self.fields
            .retain(|field| field.owner.as_ref().is_none_or(is_seen));
        self.lifecycle = self.lifecycle.take().filter(is_seen);
    }
}

/// Whether another team's file, loop or field manager may be named. A file never may.
fn sees_source(audience: &Audience<'_>, loops: Option<&Loops>, source: &str) -> bool {
    let Some(loops) = loops else { return false };
    match loops.all.iter().find(|one| one.label == source) {
        Some(one) => audience.sees_loop(one),
        None => !audience.names_another(source),
    }
}

fn shown_name(audience: &Audience<'_>, name: &str) -> String {
    audience
        .policy
        .team_named(name)
        .map_or(ANOTHER_TENANT, |team| audience.name(team))
        .to_owned()
}

/// Another team's value is shown only where it is the stored one.
fn withhold_declared(audience: &Audience<'_>, tenant: &Team, field: &mut FieldView) {
    for (team, value) in std::mem::take(&mut field.declared) {
        let is_shown = team == tenant.name || field.value.as_ref() == Some(&value);
        field.declared.insert(
            shown_name(audience, &team),
            if is_shown { value } else { WITHHELD.to_owned() },
        );
    }
}
