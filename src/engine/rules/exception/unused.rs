use std::collections::HashMap;

use crate::engine::prelude::*;
use crate::engine::rules::baseline::{cut_off, differs, missing, rbac};
use crate::engine::rules::provenance::orphan;
use crate::engine::rules::zone::{leftover, outside};

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "exception/unused",
        summary: "An Exception that nothing needs is removed.",
        mode: Mode::Warn,
        ..RuleSpec::MESH
    },
    explanation: r#"
Only `demarc audit` reports this: an Exception that has expired, with the objects that it has left behind, or one that lifts only content rules,
`baseline/*` or `provenance/orphan` and matches no finding in the cluster. One that lifts a zone, ownership or
seam rule is about writes, which leave no trace in the objects; the `exceptions` audit annotation shows whether it is
used.
"#,
    check: Check::Audit(|| Box::new(Used::default())),
};

/// The rules beside those of content whose findings an audit shows.
const AUDITED: [&Rule; 7] = [
    &leftover::RULE,
    &outside::RULE,
    &missing::RULE,
    &differs::RULE,
    &cut_off::RULE,
    &rbac::RULE,
    &orphan::RULE,
];

/// By the name of an Exception: the objects that need it. Of one that has not expired, one is
/// enough.
#[derive(Default)]
struct Used(HashMap<String, Vec<ObjectId>>);

impl Used {
    /// Whether an object needs the Exception, or it lifts one of these findings.
    fn contains(&self, name: &str, findings: &[Finding]) -> bool {
        self.0.contains_key(name)
            || findings
                .iter()
                .any(|it| it.exception.as_deref() == Some(name))
    }
}

impl Auditor for Used {
    /// Who wrote the object is not known, so an Exception for any writer counts as used.
    fn visit(
        &mut self,
        cluster: &Cluster<'_>,
        stored: &StoredObject<'_>,
        findings: &[Finding],
    ) -> Option<String> {
        let (target, object) = (stored.resource.id.target(), stored.resource.root());
        for exception in cluster.policy.exceptions.candidates(target.namespace) {
            if findings
                .iter()
                .any(|finding| exception.rules.contains(&finding.rule))
                && exception.objects.names(target)
                && exception.objects.selects(|key| object.label(key))
            {
                let objects = self.0.entry(exception.name.clone()).or_default();
                if objects.is_empty()
                    || (exception.has_expired(cluster.now)
                        && objects.last() != Some(&stored.resource.id))
                {
                    objects.push(stored.resource.id.clone());
                }
            }
        }
        None
    }

    fn finish(
        &self,
        cluster: &Cluster<'_>,
        coverage: &Coverage<'_>,
        findings: &[Finding],
    ) -> Vec<(ObjectId, String)> {
        let rules = cluster
            .policy
            .settings(Zone::Platform)
            .iter()
            .map(|settings| settings.rule);
        let content = rules
            .filter(|rule| rule.reach == Reach::Content)
            .map(|rule| rule.id);
        let about_objects: Vec<&str> = content.chain(AUDITED.map(|rule| rule.spec.id)).collect();

        let mut unused = Vec::new();
        for exception in cluster.policy.exceptions.written() {
            // What could not be listed may be what uses it.
            let would_show = coverage.is_complete
                && coverage.survey.unread.is_empty()
                && exception.rules.iter().all(|id| about_objects.contains(id));
            let message = if exception.has_expired(cluster.now) {
                match self.0.get(&exception.name) {
                    Some(objects) => &format!(
                        "it has expired, and has left behind {}. Fix those, then remove it.",
                        listed(objects)
                    ),
                    None => "it has expired, and lifts nothing. Remove it.",
                }
            } else if would_show && !self.contains(&exception.name, findings) {
                "no object in the cluster needs it now. Remove it, unless it is for objects \
                 that come and go."
            } else {
                continue;
            };
            unused.push((
                ObjectId::new(POLICY_EXCEPTION, "", &exception.name),
                message.to_owned(),
            ));
        }
        unused
    }
}
