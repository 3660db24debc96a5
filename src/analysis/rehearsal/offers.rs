//! The narrowest changes to a policy that admit what a rehearsal refuses.

use super::stage::Part;
use crate::analysis::audience::Audience;
use crate::analysis::writers::{Evidence, RealWriter};
use crate::engine::{self, DefaultOffer, Finding, Grantee, Offer};
use crate::k8s::{ObjectId, Path};

#[derive(Default)]
pub struct Offers {
    pub defaults: Vec<DefaultOffer>,
    /// The Exceptions for what no default puts right.
    pub exceptions: Vec<Offer>,
}

impl Offers {
    /// Adds the offers for one object that the audience may see.
    pub fn add(&mut self, audience: &Audience<'_>, id: &ObjectId, parts: &[Part]) {
        for part in parts {
            let grantee = grantee(audience, id, &part.writer);
            let of_edit = part.findings.iter().map(|it| (it, false));
            let of_recreation = part.of_recreation.iter().map(|it| (it, true));
            for (finding, is_of_recreation) in of_edit.chain(of_recreation) {
                if let Some(default) = DefaultOffer::of(audience.policy, &id.namespace, finding) {
                    self.defaults.push(default);
                } else if let Some(grantee) = &grantee {
                    let offer = exception(grantee, id, &part.writer, finding, is_of_recreation);
                    self.exceptions.extend(offer);
                }
            }
        }
    }

    /// Whom an Exception for the object's author would name.
    pub fn author(audience: &Audience<'_>, id: &ObjectId, parts: &[Part]) -> Option<Grantee> {
        let mut writers = parts.iter().map(|part| &part.writer);
        grantee(audience, id, writers.find(|it| it.is_author())?)
    }

    /// Adds the Exception for a denial that is about an object beside others, and so about no value
    /// of its own.
    pub fn add_whole(&mut self, author: &Grantee, id: &ObjectId, denial: &Finding) {
        let denial = Finding {
            path: Path::default(),
            liftable: Some(Default::default()),
            ..denial.clone()
        };
        self.exceptions.extend(Offer::lifting(author, id, &denial));
    }

    /// The offers in order, and each once.
    pub fn merged(mut self) -> Self {
        self.defaults.sort();
        self.defaults.dedup();
        self.exceptions = Offer::merged(self.exceptions);
        self
    }
}

/// An operator is named itself, since its team's people need not write what it does.
fn grantee(audience: &Audience<'_>, id: &ObjectId, writer: &RealWriter) -> Option<Grantee> {
    let user = writer.user.as_ref()?;
    if !audience.sees_user(&user.name) {
        return None;
    }
    if writer.is_operator {
        return Some(Grantee::User(user.name.clone()));
    }
    Some(Grantee::team_of(
        audience.policy,
        &user.name,
        &user.group_names(),
        &id.namespace,
    ))
}

fn exception(
    grantee: &Grantee,
    id: &ObjectId,
    writer: &RealWriter,
    finding: &Finding,
    is_of_recreation: bool,
) -> Option<Offer> {
    let is_about_writer = !engine::is_about_content(finding);
    // Where a team's own loop is refused for who it is, the cure is a subject or a grant.
    if is_about_writer && !writer.is_operator && !is_of_recreation {
        return None;
    }
    let mut offer = Offer::lifting(grantee, id, finding)?;
    offer.is_for_creation = is_about_writer && is_of_recreation;
    // An operator chooses the names of what it generates.
    if writer.evidence == Evidence::Owner {
        offer.names.clear();
    }
    Some(offer)
}
