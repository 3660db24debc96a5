//! Rule documents beside a ValidatingAdmissionPolicy, with the same expressions and objects.

mod given;

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};

use crate::harness::{Cluster, Options, Outcome, Writer, run};
use crate::objects::{deployment, merged, namespace};
use crate::plant::plant;
use crate::support::eventually;

const CONTAINERS: &str = "object.spec.template.spec.containers";

/// `@C` stands for the containers.
const SAME: [&str; 37] = [
    "object.spec.replicas <= 3",
    "object.spec.replicas * 2 % 3 == 1 || object.spec.replicas / 2 > 1",
    "double(object.spec.replicas) > 1.5 && object.spec.replicas < 5.5",
    "object.spec.replicas / (object.spec.replicas - 1) > 0",
    "object.metadata.labels.team == 'shop'",
    "has(object.metadata.labels) && 'team' in object.metadata.labels",
    "object.metadata.labels.team == 'shop' || object.spec.replicas == 1",
    "object.metadata.?labels.?team.orValue('') != ''",
    "object.metadata.?annotations[?'example.com/limit'].optMap(it, it == '4').orValue(false)",
    "object.metadata.?labels.or(optional.of({})).value().all(key, key.size() < 5)",
    "object.metadata.labels.all(key, value, key != value)",
    "@C.transformMap(i, c, c.name).size() == 2",
    "@C.all(c, c.image.startsWith('example.com/') && !c.image.endsWith(':latest'))",
    "@C.exists(c, c.image.matches('^[a-z.]+/app:[0-9]+$'))",
    "@C.exists_one(c, c.name.contains('d'))",
    "@C.filter(c, has(c.ports)).map(c, c.ports[0].containerPort) == [8080]",
    "@C.map(c, c.name).join(',') == 'app,side'",
    "@C[1].name == 'side'",
    "@C[0].image.split(':')[1].lowerAscii().replace('l', 'L').trim() == 'Latest'",
    "@C[size(@C) - 1].image.indexOf('/') == 11 && @C[0].image.substring(0, 7).upperAscii() == 'EXAMPLE'",
    "'%s has %d'.format([object.metadata.name, size(@C)]) == 'web has 2'",
    "sets.contains(['app', 'other'], @C.map(c, c.name))",
    "sets.intersects(['side'], @C.map(c, c.name))",
    "@C.all(c, quantity(c.resources.limits.memory).isLessThan(quantity('1Gi')))",
    "quantity(@C[0].resources.limits.memory).compareTo(quantity('0.5Gi')) == 0",
    "isQuantity(@C[0].image) || quantity('1500m').isGreaterThan(quantity(string(object.spec.replicas)))",
    "duration(object.metadata.annotations.timeout) <= duration('1m30s')",
    "timestamp(object.metadata.annotations.until) > timestamp('2030-01-01T00:00:00Z')",
    "cidr('192.0.2.0/24').containsIP(object.metadata.annotations.address)",
    "isIP(object.metadata.annotations.address) && ip(object.metadata.annotations.address).family() == 4",
    "type(object.spec.replicas) == int && (object.spec.replicas > 1 ? 'many' : 'one') in {'many': 1}",
    "oldObject == null || object.spec.replicas >= oldObject.spec.replicas",
    "request.operation == 'UPDATE'",
    "request.kind.kind == 'Deployment' && request.resource.resource == 'deployments' && request.name == 'web'",
    "request.namespace == 'shop' && request.userInfo.username == 'alice' && 'developers' in request.userInfo.groups",
    "object.kind == 'Deployment' && object.spec.strategy.type == 'Recreate'",
    r"!'é'.matches('^\\w$') && @C[0].image.matches('^[\\w./]{1,253}:\\d+$')",
];

/// The API server passes on only so many warnings, so each expression counts for the writers of one of these.
static BATCHES: [[&str; 2]; 5] = [
    ["0", "developers"],
    ["1", "developers"],
    ["2", "developers"],
    ["3", "developers"],
    ["4", "developers"],
];

fn expressions() -> Vec<String> {
    let whole = |(text, [batch, _]): (&&str, &[&str; 2])| {
        format!(
            "!('{batch}' in request.userInfo.groups) || ({})",
            text.replace("@C", CONTAINERS)
        )
    };
    SAME.iter().zip(BATCHES.iter().cycle()).map(whole).collect()
}

/// A blank policy in which only Rules with a mode of their own do more than record.
fn init_for_rules(folder: &std::path::Path) {
    run(&format!("init {}", folder.display())).exits(0);
    let mesh = folder.join("mesh.yaml");
    let draft = fs::read_to_string(&mesh).unwrap();
    let text = draft.replace("\n  mode: audit", "\n  rules: {'*': {mode: audit}}");
    assert_ne!(text, draft);
    fs::write(mesh, text).unwrap();
}

fn write_policy(folder: &std::path::Path) {
    init_for_rules(folder);
    let rule = |(number, expression): (usize, &String)| {
        let spec = json!({"match": {"kinds": ["Deployment.apps"]}, "mode": "warn", "validations": [{"expression": expression, "message": "no"}]});
        json!({"apiVersion": "demarc.dev/v1", "kind": "Rule", "metadata": {"name": format!("e{number}")}, "spec": spec})
    };
    fs::write(
        folder.join("rules.yaml"),
        Value::from_iter(expressions().iter().enumerate().map(rule)).to_string(),
    )
    .unwrap();
}

/// Each only warns, also where its expression fails.
fn admission_policies() -> Vec<Value> {
    let of = |(number, expression): (usize, &String)| {
        let name = format!("e{number}");
        let document = |kind: &str, spec: Value| json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": {"name": name}, "spec": spec});
        let rule = json!({"apiGroups": ["apps"], "apiVersions": ["v1"], "operations": ["CREATE", "UPDATE"], "resources": ["deployments"]});
        let policy = json!({"matchConstraints": {"resourceRules": [rule]}, "validations": [{"expression": expression, "message": "no"}]});
        let binding = json!({"policyName": name, "validationActions": ["Warn"]});
        [
            document("ValidatingAdmissionPolicy", policy),
            document("ValidatingAdmissionPolicyBinding", binding),
        ]
    };
    expressions()
        .iter()
        .chain([&"false".to_owned()])
        .enumerate()
        .flat_map(of)
        .collect()
}

/// The numbers that follow `marker` in the warnings.
fn broken(outcome: &Outcome, marker: &str) -> BTreeSet<usize> {
    let number = |rest: &str| {
        rest.split(|c: char| !c.is_ascii_digit())
            .next()
            .unwrap()
            .parse()
            .unwrap()
    };
    outcome
        .stderr
        .lines()
        .filter_map(|line| line.split_once(marker))
        .map(|(_, rest)| number(rest))
        .collect()
}

fn objects() -> [Value; 3] {
    let with = |containers: Value, rest: Value| {
        merged(
            merged(
                deployment("shop", "web"),
                json!({"spec": {"template": {"spec": {"containers": containers}}}}),
            ),
            rest,
        )
    };
    let container = |name: &str, image: &str, memory: &str| json!({"name": name, "image": image, "resources": {"limits": {"memory": memory}}});
    let annotations = json!({"timeout": "90s", "until": "2031-01-01T00:00:00Z", "address": "192.0.2.7", "example.com/limit": "4"});
    let others = json!({"timeout": "2m", "until": "soon", "address": "2001:db8::1", "example.com/limit": "x"});
    let side = merged(
        container("side", "other.example/x:1", "2Gi"),
        json!({"ports": [{"containerPort": 8080}]}),
    );
    [
        deployment("shop", "web"),
        with(
            json!([container("app", "example.com/app:2", "512Mi")]),
            json!({"metadata": {"labels": {"team": "shop"}, "annotations": annotations}, "spec": {"replicas": 2, "strategy": {"type": "Recreate", "rollingUpdate": null}}}),
        ),
        with(
            json!([container("app", "example.com/app:latest", "100M"), side]),
            json!({"metadata": {"labels": {"owner": "owner"}, "annotations": others}, "spec": {"replicas": 7}}),
        ),
    ]
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn an_expression_holds_exactly_where_it_does_for_the_api_server() {
    let folder = tempfile::tempdir().unwrap();
    write_policy(folder.path());
    let cluster = Cluster::exclusive(Options {
        policy: folder.path().to_str().unwrap(),
        discovery: false,
        registration: &[],
    });
    plant(
        &cluster,
        [namespace("shop")].into_iter().chain(admission_policies()),
    );
    let (mut held, mut broke) = (BTreeSet::new(), BTreeSet::new());
    let ask = |user: &'static str, command: &str, object: &Value| {
        let send = |groups: &'static [&'static str; 2]| {
            cluster
                .kubectl(Writer::User(user, groups))
                .send(&format!("{command} --dry-run=server"), object)
        };
        let outcomes = Vec::from_iter(BATCHES.iter().map(send));
        ["[custom/e", "ValidatingAdmissionPolicy 'e"].map(|marker| {
            BTreeSet::from_iter(
                outcomes
                    .iter()
                    .flat_map(|it| broken(it.assert_succeeded(), marker)),
            )
        })
    };
    // The policies come into force together with the last one, which is always false.
    eventually("the policies are in force", || {
        ask("alice", "create", &objects()[0])[1].contains(&expressions().len())
    });
    let mut compare = |user: &'static str, command: &str, object: &Value| {
        let [ours, mut theirs] = ask(user, command, object);
        theirs.remove(&expressions().len());
        let apart = BTreeSet::from_iter(ours.symmetric_difference(&theirs).copied());
        let unexpected = apart
            .iter()
            .map(|it| (expressions()[*it].clone(), ours.contains(it)));
        assert_eq!(Vec::from_iter(unexpected), [], "on {object}");
        held.extend((0..SAME.len()).filter(|number| !ours.contains(number)));
        broke.extend(ours);
    };
    objects()
        .iter()
        .for_each(|object| compare("alice", "create", object));
    plant(
        &cluster,
        [merged(
            deployment("shop", "web"),
            json!({"spec": {"replicas": 2}}),
        )],
    );
    objects()
        .iter()
        .for_each(|object| compare("bob", "replace", object));
    // Agreement would say little of an expression that always gave one answer.
    assert_eq!(
        Vec::from_iter((0..SAME.len()).filter(|it| !held.contains(it) || !broke.contains(it))),
        [33]
    );
    assert!(
        cluster
            .demarc
            .metric(r#"demarc_findings_total{rule="custom/e0",action="warn",dry_run="true"}"#)
            > 0
    );
}

/// `tests/cli` holds demarc to the same lines.
#[test]
#[ignore = "needs a control plane: run `make test`"]
fn the_listed_expressions_hold_for_the_api_server() {
    let folder = tempfile::tempdir().unwrap();
    run(&format!("init {}", folder.path().display())).exits(0);
    let cluster = Cluster::exclusive(Options {
        policy: folder.path().to_str().unwrap(),
        discovery: false,
        registration: &[],
    });
    // Each of these lines is true unless it fails, so together they fail only if all do.
    let failing = Vec::from_iter(include_str!("../expressions-that-fail.txt").lines()).join(" || ");
    let lines = include_str!("../expressions.txt")
        .lines()
        .chain([failing.as_str()]);
    let validations =
        Value::from_iter(lines.enumerate().map(
            |(number, it)| json!({"expression": it, "message": format!("line {}", number + 1)}),
        ));
    let document = |kind: &str, spec: Value| json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": {"name": "listed"}, "spec": spec});
    let rule = json!({"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["configmaps"], "resourceNames": ["listed"]});
    let policy = json!({"matchConstraints": {"resourceRules": [rule]}, "validations": validations});
    let binding = json!({"policyName": "listed", "validationActions": ["Warn"]});
    plant(
        &cluster,
        [
            namespace("shop"),
            document("ValidatingAdmissionPolicy", policy),
            document("ValidatingAdmissionPolicyBinding", binding),
        ],
    );
    let object = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "listed", "namespace": "shop"}});
    let warnings = || {
        let outcome = cluster
            .kubectl(Writer::User("alice", &BATCHES[0]))
            .send("create --dry-run=server", &object);
        Vec::from_iter(
            outcome
                .assert_succeeded()
                .stderr
                .lines()
                .filter(|it| it.contains("ValidatingAdmissionPolicy"))
                .map(str::to_owned),
        )
    };
    eventually("the policy is in force", || !warnings().is_empty());
    let warnings = warnings();
    assert!(
        warnings.len() == 1
            && warnings[0].contains("'1h30'")
            && warnings[0].contains("resulted in error"),
        "{warnings:#?}"
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn an_audit_runs_rules_keeps_to_a_tenant_and_says_what_an_expired_exception_left() {
    let (cluster, folder) = (crate::inventory::exclusive(), tempfile::tempdir().unwrap());
    let settings = |namespace: &str| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings", "namespace": namespace}});
    plant(&cluster, ["shop", "payments"].map(settings));
    let rule = json!({"match": {"kinds": ["ConfigMap"], "names": ["settings"]}, "validations": [{"expression": "has(object.data)", "message": "Fill it."}]});
    let exception = json!({"rules": ["custom/filled"], "reason": "old", "match": {"namespaces": ["shop"]}, "expires": "2020-01-01"});
    let documents = [("Rule", rule), ("Exception", exception)].map(|(kind, spec)| json!({"apiVersion": "demarc.dev/v1", "kind": kind, "metadata": {"name": "filled"}, "spec": spec}));
    fs::write(
        folder.path().join("more.yaml"),
        json!(documents).to_string(),
    )
    .unwrap();
    let audit = |flags: &str| {
        let policy = format!(
            "--policy {} --policy {}",
            crate::inventory::POLICY,
            folder.path().display()
        );
        run(&format!(
            "audit {policy} -o json {} {flags}",
            cluster.kubeconfig_flag()
        ))
        .exits(1)
        .report()
    };
    let objects = |report: &Value| {
        Vec::from_iter(
            crate::inventory::findings(report, "custom/filled")
                .iter()
                .map(|(object, _)| object.to_string()),
        )
    };
    let whole = audit("");
    assert_eq!(
        objects(&whole),
        ["ConfigMap payments/settings", "ConfigMap shop/settings"]
    );
    assert!(
        whole
            .to_string()
            .contains("has left behind ConfigMap shop/settings."),
        "{whole}"
    );
    for flags in ["--tenant shop", "--tenant shop --enforce"] {
        assert_eq!(objects(&audit(flags)), ["ConfigMap shop/settings"]);
    }
}
