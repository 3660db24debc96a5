use crate::engine::prelude::*;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "zone/outside",
        summary: "An audit names each namespace that is in no zone.",
        mode: Mode::Audit,
        is_enforced_only_by_name: true,
        ..RuleSpec::MESH
    },
    explanation: r#"
Only `demarc audit` reports this: a namespace that is neither the platform's nor a tenant's, other than `kube-*`. It gets
no baseline, and no isolation rule applies in it. That suits an operator's namespace, but not a team's.
"#,
    check: Check::Audit(|| Box::new(Outside)),
};

struct Outside;

impl Auditor for Outside {
    fn finish(
        &self,
        cluster: &Cluster<'_>,
        coverage: &Coverage<'_>,
        _: &[Finding],
    ) -> Vec<(ObjectId, String)> {
        let message = "it is in no zone, so it has no baseline and no isolation. If a team works \
            there, add it to a Tenant's `namespaces`. An operator's namespace can stay so.";
        let names = coverage.survey.namespaces.keys();
        names
            .filter(|name| !name.starts_with("kube-"))
            .filter(|name| matches!(cluster.policy.zone(name), Zone::Unassigned))
            .map(|name| (ObjectId::new(NAMESPACE, "", name), message.to_owned()))
            .collect()
    }
}
