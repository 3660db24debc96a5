use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::support::tls::self_signed;
use crate::{Folder, MESH, assert_has, assert_lacks, items};

const REGISTER: &str = "registration --policy policy";
const PROOF: &str = "proof.demarc.dev";

/// The mutating webhooks, then the validating ones, but for those that only get challenges.
pub fn phases(folder: &Folder, flags: &str) -> [Vec<Value>; 2] {
    registered(folder, flags).map(|mut webhooks| {
        webhooks.retain(|webhook| webhook["name"] != PROOF);
        webhooks
    })
}

fn registered(folder: &Folder, flags: &str) -> [Vec<Value>; 2] {
    let yaml = folder.run(&format!("{REGISTER} {flags}")).exits(0).stdout;
    let documents: Vec<Value> = yaml
        .split("\n---\n")
        .map(|text| serde_saphyr::from_str(text).unwrap())
        .collect();
    let kinds: Vec<&Value> = documents.iter().map(|document| &document["kind"]).collect();
    assert_eq!(
        kinds,
        [
            "MutatingWebhookConfiguration",
            "ValidatingWebhookConfiguration"
        ]
    );
    [0, 1].map(|index| {
        let webhooks = items(&documents[index]["webhooks"]).to_vec();
        assert!(!webhooks.is_empty());
        webhooks
    })
}

/// The webhooks of both phases, but for those that always fail open.
fn webhooks(flags: &str) -> Vec<Value> {
    let mut all = phases(&Folder::new(), flags).concat();
    all.retain(|webhook| !is_for_repair(webhook));
    all
}

fn is_for_repair(webhook: &Value) -> bool {
    webhook["name"] == "namespaces.demarc.dev" || webhook["name"] == "loops.demarc.dev"
}

fn with_break_glass() -> Folder {
    let folder = Folder::new();
    let mesh = format!(
        "{}  breakGlass: [{{kind: Group, name: on-call}}]\n",
        crate::MESH
    );
    folder.write("policy/mesh.yaml", mesh);
    folder
}

#[test]
fn what_repair_needs_fails_open_and_has_no_twin() {
    let [_, mut validating] = phases(&with_break_glass(), "--service guard/webhook");
    validating.retain(is_for_repair);
    let [namespaces, loops] = validating.as_slice() else {
        panic!("{validating:?}");
    };
    for webhook in [namespaces, loops] {
        assert_eq!(webhook["failurePolicy"], "Ignore");
        assert_lacks(&conditions(webhook), "on-call");
    }
    let spared = json!({"key": "kubernetes.io/metadata.name", "operator": "In", "values": ["kube-system", "guard"]});
    assert_eq!(
        namespaces["namespaceSelector"]["matchExpressions"],
        json!([spared])
    );
    assert!(
        resources(namespaces)
            .iter()
            .all(|(_, name)| name.starts_with("namespaces"))
    );
    assert_has(&conditions(loops), "\"flux-system\"");
}

#[test]
fn challenges_fail_open_and_share_each_phases_connections() {
    for webhooks in registered(&with_break_glass(), "--service a/b") {
        let proofs = Vec::from_iter(webhooks.iter().filter(|it| it["name"] == PROOF));
        let [proof] = proofs.as_slice() else {
            panic!("{proofs:?}");
        };
        assert_eq!(proof["failurePolicy"], "Ignore");
        assert_eq!(proof["clientConfig"], webhooks[0]["clientConfig"]);
        assert_has(&conditions(proof), "request.dryRun");
    }
}

/// Each group and resource that a webhook is called for.
pub fn resources(webhook: &Value) -> Vec<(&str, &str)> {
    let mut pairs = Vec::new();
    for rule in items(&webhook["rules"]) {
        for group in items(&rule["apiGroups"]) {
            pairs.extend(
                items(&rule["resources"])
                    .iter()
                    .map(|it| (group.as_str().unwrap(), it.as_str().unwrap())),
            );
        }
    }
    pairs
}

fn is_mesh(group: &str) -> bool {
    group.ends_with(".istio.io") || group.starts_with("gateway.networking.")
}

fn conditions(webhook: &Value) -> String {
    items(&webhook["matchConditions"])
        .iter()
        .map(|it| format!("{}\n", it["expression"].as_str().unwrap()))
        .collect()
}

#[test]
fn every_webhook_fails_closed_quickly_for_every_version() {
    for webhook in webhooks("--service demarc/webhook") {
        assert_eq!(
            [&webhook["failurePolicy"], &webhook["sideEffects"]],
            ["Fail", "None"]
        );
        assert_eq!(webhook["timeoutSeconds"], 5);
        assert!(
            items(&webhook["rules"])
                .iter()
                .all(|rule| rule["apiVersions"] == json!(["*"]))
        );
    }
}

#[test]
fn covers_what_the_rules_read_and_the_subresources_that_change_it() {
    let [_, validating] = phases(&Folder::new(), "--service demarc/webhook");
    let covered: Vec<(&str, &str)> = validating.iter().flat_map(resources).collect();
    for wanted in [
        ("networking.istio.io", "*"),
        ("security.istio.io", "*"),
        ("gateway.networking.k8s.io", "*"),
        ("networking.k8s.io", "ingresses"),
        ("batch", "cronjobs"),
        ("", "endpoints"),
        ("discovery.k8s.io", "endpointslices"),
        ("helm.toolkit.fluxcd.io", "helmreleases"),
        ("apps", "deployments/scale"),
        ("", "configmaps"),
        ("", "namespaces/finalize"),
        ("", "pods/ephemeralcontainers"),
    ] {
        assert!(
            covered.contains(&wanted),
            "{wanted:?} is not in {covered:?}"
        );
    }
}

#[test]
fn covers_what_an_operator_generates_unless_that_operator_writes_it() {
    let folder = Folder::new();
    let integrations = "  integrations: [aws-load-balancer-controller]\n";
    folder.write("policy/mesh.yaml", [MESH, integrations].concat());
    let [_, validating] = phases(&folder, "--service demarc/webhook");
    let bindings = ("elbv2.k8s.aws", "targetgroupbindings");
    let mut webhooks = validating.iter();
    let webhook = webhooks.find(|it| resources(it).contains(&bindings));
    let controller = "system:serviceaccount:kube-system:aws-load-balancer-controller";
    assert_has(
        &conditions(webhook.unwrap()),
        &format!(
            r#""targetgroupbindings",""] || !((request.userInfo.username in ["{controller}"]"#
        ),
    );

    let baseline = folder.run("baseline --policy policy").exits(0).stdout;
    assert_lacks(&baseline, "targetgroupbindings");
}

#[test]
fn is_never_for_leases_events_or_nodes() {
    for (group, resource) in webhooks("--service demarc/webhook")
        .iter()
        .flat_map(resources)
    {
        let name = resource.split('/').next().unwrap();
        assert!(
            is_mesh(group) || !["*", "leases", "events", "nodes"].contains(&name),
            "{group} {resource}"
        );
    }
}

#[test]
fn only_mesh_kinds_are_reviewed_in_kube_system_and_its_own_namespace() {
    let spared = json!({"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": ["kube-system", "guard"]});
    for webhook in webhooks("--service guard/webhook") {
        let is_for_mesh = resources(&webhook).iter().all(|(group, _)| is_mesh(group));
        assert_eq!(
            items(&webhook["namespaceSelector"]["matchExpressions"]).contains(&spared),
            !is_for_mesh
        );
    }
}

#[test]
fn warns_when_its_own_namespace_is_in_a_zone() {
    Folder::new()
        .run(&format!("{REGISTER} --service shop/webhook"))
        .exits(0)
        .complains("namespace shop is in a zone");
}

#[test]
fn skips_controllers_but_not_the_autoscaler() {
    for webhook in webhooks("--service demarc/webhook") {
        assert_has(
            &conditions(&webhook),
            "\"system:serviceaccount:kube-system:replicaset-controller\"",
        );
        let of_writers = conditions(&webhook).lines().next().unwrap().to_owned();
        assert_lacks(&of_writers, "horizontal-pod-autoscaler");
    }
}

#[test]
fn each_phase_has_its_own_path() {
    let folder = Folder::new();
    let by_url = phases(&folder, "--url https://127.0.0.1:8443/");
    let by_service = phases(&folder, "--service guard/webhook");
    for (index, path) in ["/mutate", "/validate"].into_iter().enumerate() {
        let url = json!({"url": format!("https://127.0.0.1:8443{path}")});
        by_url[index]
            .iter()
            .for_each(|webhook| assert_eq!(webhook["clientConfig"], url));
        let service = json!({"service": {"namespace": "guard", "name": "webhook", "path": path}});
        by_service[index]
            .iter()
            .for_each(|webhook| assert_eq!(webhook["clientConfig"], service));
    }
}

#[test]
fn takes_a_failure_policy_and_a_timeout() {
    for webhook in webhooks("--service demarc/webhook --failure-policy Ignore --timeout 9") {
        assert_eq!(webhook["failurePolicy"], "Ignore");
        assert_eq!(webhook["timeoutSeconds"], 9);
    }
}

#[test]
fn break_glass_is_reviewed_by_a_twin_that_fails_open() {
    let mut all = phases(&with_break_glass(), "--service demarc/webhook").concat();
    all.retain(|it| !is_for_repair(it));
    let (open, closed): (Vec<&Value>, Vec<&Value>) =
        all.iter().partition(|it| it["failurePolicy"] == "Ignore");
    assert_eq!(open.len(), closed.len());
    for (open, closed) in open.into_iter().zip(closed) {
        assert_eq!(open["rules"], closed["rules"]);
        let conditions = [open, closed].map(conditions);
        let [member, other] = conditions
            .each_ref()
            .map(|all| all.lines().find(|it| it.contains("\"on-call\"")).unwrap());
        assert_eq!(other, format!("!{member}"));
    }
}

#[test]
fn embeds_a_ca_but_never_a_key() {
    let (folder, made) = (Folder::new(), self_signed("localhost"));
    folder.write("ca.crt", made.cert.pem());
    for webhook in phases(&folder, "--service demarc/webhook --ca-file ca.crt").concat() {
        assert_eq!(
            webhook["clientConfig"]["caBundle"],
            STANDARD.encode(made.cert.pem())
        );
    }
    let with = |pem: String| {
        folder
            .write("ca.crt", pem)
            .run(&format!("{REGISTER} --service a/b --ca-file ca.crt"))
    };
    let both = made.cert.pem() + &made.key.serialize_pem();
    assert_eq!(
        with(both)
            .exits(2)
            .complains("cannot use ca.crt: it holds a private key")
            .stdout,
        ""
    );
    with("text".to_owned())
        .exits(2)
        .complains("it holds no PEM certificate");
}

#[test]
fn rejects_wrong_flags() {
    for (flags, message) in [
        ("", "with --url or --service"),
        (
            "--url https://localhost --service a/b",
            "cannot be used with",
        ),
        ("--url http://localhost", "expected https://HOST[:PORT]"),
        ("--url https://localhost?a=b", "with no query"),
        ("--service webhook", "expected NAMESPACE/NAME"),
        ("--service a/b --timeout 31", "1..=30"),
    ] {
        Folder::new()
            .run(&format!("{REGISTER} {flags}"))
            .exits(2)
            .complains(message);
    }
}
