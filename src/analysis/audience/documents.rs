//! What a tenant sees of a Claim, Exception or Rule that is for others too.

use super::{Audience, Place, WITHHELD, meets, writers_of};
use crate::glob::Glob;
use crate::k8s::kinds;
use crate::policy::{Claim, Exception, Matcher, Requirement, Subject, Tenant};

impl Audience<'_> {
    /// The part of a `match` that is about the tenant.
    pub fn matcher(&self, objects: &Matcher) -> Matcher {
        let Some((_, tenant)) = self.only else {
            return objects.clone();
        };
        let names = if is_of_namespaces(objects) {
            narrowed(&objects.names, |glob| meets(glob, tenant))
        } else if is_confined(objects, tenant) {
            objects.names.clone()
        } else {
            self.shared_names(objects, tenant)
        };
        Matcher {
            namespaces: narrowed(&objects.namespaces, |glob| meets(glob, tenant)),
            names,
            selector: objects
                .selector
                .iter()
                .map(|it| self.requirement(it))
                .collect(),
            ..objects.clone()
        }
    }

    /// A selector's requirement, without the values that name others.
    fn requirement(&self, written: &Requirement) -> Requirement {
        let is_of_namespaces = written.key == "kubernetes.io/metadata.name";
        let mut shown = written.clone();
        shown.key = self.text(&written.key);
        shown.values.retain(|value| {
            !self.names_another(value) && (!is_of_namespaces || self.place(value) == Place::Own)
        });
        if shown.values.len() < written.values.len() {
            shown.values.push(WITHHELD.to_owned());
        }
        shown
    }

    /// Whether a subject of an Exception may be shown: it can be one of the tenant's writers.
    pub fn sees_subject(&self, subject: &Subject) -> bool {
        let Some((team, _)) = self.only else {
            return true;
        };
        let writers = writers_of(self.policy, team);
        writers.iter().any(|own| match (own, subject) {
            (Subject::User(a), Subject::User(b)) | (Subject::Group(a), Subject::Group(b)) => {
                a.overlap(b).is_some()
            }
            _ => false,
        })
    }

    /// The names that the tenant sees. Where a `match` lists others' namespaces too, nothing says
    /// which names are meant for which.
    fn shared_names(&self, objects: &Matcher, tenant: &Tenant) -> Vec<Glob> {
        let lists_others = objects.namespaces.iter().any(|glob| !meets(glob, tenant));
        let mut names = objects.names.clone();
        names.retain(|glob| {
            meets(glob, tenant) || !(lists_others || self.names_another(glob.as_str()))
        });
        if names.len() < objects.names.len() {
            names.push(Glob::literal(WITHHELD));
        }
        names
    }

    /// The part of a Claim's `match` that the tenant sees: all of it, if the tenant owns the Claim.
    pub fn matcher_of_claim(&self, claim: &Claim) -> Matcher {
        if self.includes(claim.owner) {
            claim.objects.clone()
        } else {
            self.matcher(&claim.objects)
        }
    }

    pub fn name_of_exception<'e>(&self, exception: &'e Exception) -> &'e str {
        if self.names_another(&exception.name) && !self.has_alone(exception) {
            WITHHELD
        } else {
            &exception.name
        }
    }

    /// The Exception's reason. `None` for one that also serves others, since its reason may be
    /// about them.
    pub fn reason<'e>(&self, exception: &'e Exception) -> Option<&'e str> {
        self.has_alone(exception).then(|| exception.reason.trim())
    }

    fn has_alone(&self, exception: &Exception) -> bool {
        let Some((team, tenant)) = self.only else {
            return true;
        };
        let is_for_any_writer = exception.is_for_writer("", &[], &[]);
        if is_for_any_writer {
            return is_confined(&exception.objects, tenant);
        }
        let mut others = self
            .policy
            .teams()
            .iter()
            .filter(|other| other.id != team.id);
        namespaces(&exception.objects)
            .iter()
            .all(|glob| meets(glob, tenant))
            && !others.any(|other| exception.may_be_for(other.id, &writers_of(self.policy, other)))
    }
}

/// The globs that are shown. An empty list matches anything, so one that loses all its entries gets
/// a stand-in.
fn narrowed(globs: &[Glob], is_shown: impl Fn(&Glob) -> bool) -> Vec<Glob> {
    let shown: Vec<Glob> = globs
        .iter()
        .filter(|glob| is_shown(glob))
        .cloned()
        .collect();
    if shown.is_empty() && !globs.is_empty() {
        vec![Glob::literal(WITHHELD)]
    } else {
        shown
    }
}

fn is_of_namespaces(objects: &Matcher) -> bool {
    objects.kinds == [kinds::NAMESPACE.name]
}

fn namespaces(objects: &Matcher) -> &[Glob] {
    if is_of_namespaces(objects) && objects.namespaces.is_empty() {
        &objects.names
    } else {
        &objects.namespaces
    }
}

/// Whether it matches nothing outside the tenant's namespaces.
fn is_confined(objects: &Matcher, tenant: &Tenant) -> bool {
    let globs = namespaces(objects);
    !globs.is_empty()
        && globs
            .iter()
            .all(|glob| tenant.namespaces.iter().any(|own| own.contains(glob)))
}
