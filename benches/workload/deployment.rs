//! A tenant rolls out a new image in a Deployment of which the security team has claimed parts.

use serde_json::{Value, json};

use super::Tenant;

pub const CLAIMS: usize = 500;
const SECURITY_CONTEXT: &str = "$.spec.template.spec.containers[*].securityContext";

/// One claim in the namespaces of each of the first tenants.
pub fn spread_claims() -> Vec<Value> {
    let one = |index| {
        let tenant = Tenant(index);
        claim(
            index,
            json!([tenant.to_string(), format!("{tenant}-pr-*")]),
            "fields",
            SECURITY_CONTEXT,
        )
    };
    (0..CLAIMS).map(one).collect()
}

/// Claims that all match every tenant's Deployments, each for a different part.
pub fn matching_claims() -> Vec<Value> {
    let one = |index: usize| {
        let (list, entry) = match index % 3 {
            _ if index == 0 => ("fields", SECURITY_CONTEXT.to_owned()),
            0 => (
                "fields",
                format!("$.spec.template.spec.containers[*].env[?@.name=='SETTING_{index}']"),
            ),
            1 => ("labels", format!("example.com/label-{index}")),
            _ => ("annotations", format!("control-{index}.example.com/*")),
        };
        claim(index, json!(["team-*"]), list, &entry)
    };
    (0..CLAIMS).map(one).collect()
}

fn claim(index: usize, namespaces: Value, list: &str, entry: &str) -> Value {
    let objects = json!({"kinds": ["Deployment.apps"], "namespaces": namespaces});
    let spec =
        json!({"authority": "security", "match": objects, list: [entry], "onConflict": "restore"});
    super::document("Claim", &format!("claim-{index}"), spec)
}

/// Changes only the image, which no one has claimed.
pub fn rollout(tenant: Tenant) -> Vec<u8> {
    review(tenant, &object(tenant, "1.5.0", false))
}

/// Also forces `runAsNonRoot` off.
pub fn trespass(tenant: Tenant) -> Vec<u8> {
    review(tenant, &object(tenant, "1.5.0", true))
}

fn review(tenant: Tenant, new: &Value) -> Vec<u8> {
    super::update(
        tenant,
        ["apps", "Deployment", "deployments"],
        &object(tenant, "1.4.2", false),
        new,
    )
}

fn object(tenant: Tenant, version: &str, is_forced: bool) -> Value {
    let container = json!({
        "name": "web",
        "image": format!("example.com/{tenant}/web:{version}"),
        "env": [{"name": "LOG_LEVEL", "value": "info"}, {"name": "PORT", "value": "8080"}],
        "resources": {"limits": {"memory": "256Mi"}, "requests": {"cpu": "100m", "memory": "128Mi"}},
        "terminationMessagePath": "/dev/termination-log",
        "terminationMessagePolicy": "File",
        "imagePullPolicy": "IfNotPresent",
        "securityContext": {"runAsNonRoot": !is_forced},
    });
    let pod = json!({
        "containers": [container],
        "restartPolicy": "Always",
        "terminationGracePeriodSeconds": 30,
        "dnsPolicy": "ClusterFirst",
        "securityContext": {},
        "schedulerName": "default-scheduler",
    });
    json!({
        "kind": "Deployment",
        "apiVersion": "apps/v1",
        "metadata": super::metadata(tenant, &managed_fields(is_forced)),
        "spec": {
            "replicas": 3,
            "selector": {"matchLabels": {"app": "web"}},
            "template": {"metadata": {"labels": {"app": "web"}}, "spec": pod},
            "strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxUnavailable": "25%", "maxSurge": "25%"}},
            "revisionHistoryLimit": 10,
            "progressDeadlineSeconds": 600,
        },
        "status": {},
    })
}

/// A forced apply moves the contested field from the security team's entry to the tenant's.
fn managed_fields(is_forced: bool) -> [Value; 2] {
    let variable = json!({".": {}, "f:name": {}, "f:value": {}});
    let mut security = json!({".": {}, "f:name": {}});
    let mut tenant = json!({
        ".": {},
        "f:env": {r#"k:{"name":"LOG_LEVEL"}"#: variable, r#"k:{"name":"PORT"}"#: variable},
        "f:image": {},
        "f:name": {},
        "f:resources": {"f:limits": {"f:memory": {}}, "f:requests": {"f:cpu": {}, "f:memory": {}}},
    });
    let holder = if is_forced {
        &mut tenant
    } else {
        &mut security
    };
    holder["f:securityContext"] = json!({"f:runAsNonRoot": {}});
    let pod = |container| json!({"f:containers": {r#"k:{"name":"web"}"#: container}});
    let template = json!({"f:metadata": {"f:labels": {"f:app": {}}}, "f:spec": pod(tenant)});
    [
        super::applied(
            "security",
            "apps/v1",
            json!({"f:spec": {"f:template": {"f:spec": pod(security)}}}),
        ),
        super::applied_by_flux(
            "apps/v1",
            json!({"f:replicas": {}, "f:selector": {}, "f:template": template}),
        ),
    ]
}
