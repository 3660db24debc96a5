use crate::engine::prelude::*;
use crate::k8s::names::{account_user, implied_groups};
use crate::text::non_empty;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "isolation/loop",
        summary: "A Flux loop in a tenant's namespace acts as that tenant.",
        mode: Mode::Enforce,
        kinds: &FLUX_LOOPS,
        ..RuleSpec::CONTENT
    },
    explanation: r#"
As Flux installs by default, a Kustomization or HelmRelease with no account is applied as Flux's controller, which may
write anything and which no zone confines.

- It has a `serviceAccountName`. It may do without if Flux runs with `--default-service-account`, and the Mesh says so in
  `provenance.fluxAccount`.
- If a tenant writes it, its account is no controller, and is of no team that the writer is not of.
- It has no `kubeConfig`. That can name a file or a provider which yields the controller's own credentials, and any server to
  send them to. To let a tenant deploy to another cluster, give it an Exception for `$.spec.kubeConfig`.
- Its source is not in another tenant's namespace, since the controller would fetch it with that tenant's credentials.

```yaml
serviceAccountName: flux
sourceRef: {kind: GitRepository, name: shop}
```
"#,
    check: Check::Tenant(check, AlreadyThere::Loop),
};

fn check(scan: &Scan<'_>, tenancy: Tenancy<'_>) {
    let spec = scan.spec();
    check_account(scan, tenancy);
    if spec.get("kubeConfig").exists() {
        let message = format!(
            "this can apply with the credentials of Flux's controller. Remove it, or ask {} for \
             an Exception if the loop is for another cluster.",
            tenancy.platform()
        );
        scan.report(spec.get("kubeConfig"), message);
    }
    let sources = [
        spec.get("sourceRef"),
        spec.get("chartRef"),
        spec.get("chart").get("spec").get("sourceRef"),
    ];
    for source in sources {
        check_source(scan, tenancy, source.get("namespace"));
    }
}

fn check_account(scan: &Scan<'_>, tenancy: Tenancy<'_>) {
    let node = scan.spec().get("serviceAccountName");
    let provenance = &scan.policy.provenance;
    let here = tenancy.namespace;
    let name = match node.text().and_then(non_empty) {
        Some(name) => name,
        None if provenance.flux_namespace.is_none() => &provenance.flux_account,
        None => {
            let message = format!(
                "with no account, Flux applies this as its own controller, which may write \
                 anywhere. Name a service account of namespace {here}, as in \
                 `serviceAccountName: flux`."
            );
            return scan.report(node, message);
        }
    };
    if let Some(other) = borrowed_identity(scan, tenancy, &account_user(here, name)) {
        let message = format!(
            "the account {} acts as {other}, and you do not. Name another service account of \
             namespace {here}.",
            quoted(name)
        );
        scan.report(node, message);
    }
}

/// Whom the account acts as, beyond the teams of the tenant's writer who names it.
fn borrowed_identity(scan: &Scan<'_>, tenancy: Tenancy<'_>, user: &str) -> Option<String> {
    let policy = scan.policy;
    let writer = scan.request.identity(policy);
    if !scan.request.has_writer() || !writer.teams.contains(&tenancy.team.id) {
        return None;
    }
    let groups = implied_groups(user);
    let account = policy.identify(user, &Vec::from_iter(groups.iter().map(String::as_str)));
    if account.role != Role::Writer {
        return Some("a controller".to_owned());
    }
    let other = account.teams.iter().find(|id| !writer.teams.contains(id))?;
    Some(policy.team(*other).to_string())
}

fn check_source(scan: &Scan<'_>, tenancy: Tenancy<'_>, node: Node<'_>) {
    let Some(namespace) = node.text().and_then(non_empty) else {
        return;
    };
    if matches!(scan.policy.zone(namespace), Zone::Tenant(team, _) if team.id != tenancy.team.id) {
        let message = format!(
            "this source belongs to {}, and Flux would fetch it with their credentials. Create a \
             source in namespace {}, and name that.",
            tenancy.owner_of(namespace),
            tenancy.namespace
        );
        scan.report(node, message);
    }
}
