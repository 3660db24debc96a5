//! Random histories of writes. A second registration, whose condition is the opposite, sends demarc just the writes that
//! the first skips.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use super::writes::{DATA, Loop, PLATFORM, SHOP, STRANGER, UNREVIEWED, WEB, path, shapes};
use super::{NAMESPACES, policy, start};
use crate::harness::{Api, Cluster, Refusal, Writer};
use crate::objects::{merged, namespace, with_metadata};
use crate::support::eventually;

const HISTORIES: usize = 70;
/// The second registration's name sorts before demarc's, so it sees each write as that does.
const SKIPPED: &str = "another";

#[derive(Clone, Copy, Debug)]
enum Verb {
    /// A server-side apply under this field manager.
    Apply(&'static str),
    Patch,
    Status,
    Scale,
}

#[derive(Clone, Debug)]
struct Write {
    /// `None` is the loop that the namespace belongs to.
    by: Option<Loop>,
    verb: Verb,
    size: u8,
    extra: Value,
    /// Whether it is first stored without a review.
    is_after_outage: bool,
}

fn write() -> impl Strategy<Value = Write> {
    let flux = Verb::Apply("kustomize-controller");
    let others = ["helm-controller", "argocd-controller", "kubectl"].map(Verb::Apply);
    let verbs = [
        &[flux; 8][..],
        &others,
        &[Verb::Patch, Verb::Patch, Verb::Status, Verb::Scale],
    ]
    .concat();
    let owner =
        json!({"apiVersion": "v1", "kind": "Pod", "name": "a", "uid": "1", "controller": true});
    let record =
        r#"[{"team":"web","loop":"Kustomization shop/flux","since":"2020-01-01T00:00:00Z"}]"#;
    let extras = [
        json!({"labels": {"tier": "gold"}}),
        json!({"finalizers": ["example.com/hold"]}),
        json!({"ownerReferences": [owner]}),
        json!({"ownerReferences": [owner], "annotations": {"demarc.dev/commit": "a"}}),
        json!({"annotations": {"demarc.dev/commit": "a", "demarc.dev/digest": "sha256:0"}}),
        json!({"annotations": {"demarc.dev/generation": "1"}}),
        json!({"annotations": {"demarc.dev/declared": record}}),
        json!({"annotations": {"demarc.dev/release": "shop"}}),
    ];
    let extra = prop_oneof![2 => Just(json!({})), 1 => select(extras.to_vec())];
    let by = proptest::option::weighted(0.4, select(vec![SHOP, WEB, PLATFORM, DATA, STRANGER]));
    (
        by,
        select(verbs),
        0..4_u8,
        extra,
        proptest::bool::weighted(0.3),
    )
        .prop_map(|(by, verb, size, extra, is_after_outage)| Write {
            by,
            verb,
            size,
            extra,
            is_after_outage,
        })
}

/// One object, and the writes to it.
#[derive(Debug)]
struct History {
    number: usize,
    namespace: usize,
    writes: Vec<Write>,
}

impl History {
    /// The same on every run.
    fn all() -> Vec<Self> {
        let mut runner = TestRunner::deterministic();
        let strategy = (select(vec![0, 0, 0, 1, 1, 2, 3]), vec(write(), 3..7));
        let history = |number| {
            let (namespace, writes) = strategy.new_tree(&mut runner).unwrap().current();
            Self {
                number,
                namespace,
                writes,
            }
        };
        (0..HISTORIES).map(history).collect()
    }

    fn object(&self, size: u8) -> Value {
        let name = format!("web-{}", self.number);
        let mut all = shapes(NAMESPACES[self.namespace], &name, size);
        all[4]["data"] = json!({"size": size.to_string()});
        all.push(namespace(&name));
        all.swap_remove(self.number % all.len())
    }

    fn writer(&self, write: &Write) -> Loop {
        write
            .by
            .unwrap_or([SHOP, WEB, PLATFORM, STRANGER][self.namespace])
    }

    fn send(&self, cluster: &Cluster, write: &Write, user: &str) -> Result<Value, Refusal> {
        let api = Api::new(&cluster.kubeconfig(), user);
        let object = with_metadata(self.object(write.size), write.extra.clone());
        let (path, marked) = (path(&object), self.writer(write).marked(&object));
        match write.verb {
            Verb::Apply(manager) => api.apply(&path, &format!("fieldManager={manager}"), &marked),
            Verb::Patch => api.patch(&path, &object),
            Verb::Status => api.patch(&format!("{path}/status"), &json!({"metadata": write.extra})),
            Verb::Scale => api.patch(
                &format!("{path}/scale"),
                &json!({"spec": {"replicas": write.size}}),
            ),
        }
    }
}

fn register_opposite(cluster: &Cluster) {
    let admin = cluster.kubectl(Writer::Admin);
    for kind in ["mutating", "validating"] {
        let mut configuration = admin.get(&format!("{kind}webhookconfiguration demarc"));
        configuration["metadata"] = json!({"name": SKIPPED});
        let webhooks = configuration["webhooks"].as_array_mut().unwrap();
        webhooks.retain_mut(|webhook| {
            webhook["name"] = json!(format!("{SKIPPED}-{}", webhook["name"].as_str().unwrap()));
            if kind == "mutating" {
                *webhook = merged(webhook.take(), json!({"reinvocationPolicy": "Never"}));
            }
            let mut conditions = webhook["matchConditions"]
                .as_array_mut()
                .into_iter()
                .flatten();
            let Some(changed) = conditions.find(|it| it["name"] == "changed") else {
                return false;
            };
            changed["expression"] = json!(format!("!{}", changed["expression"].as_str().unwrap()));
            true
        });
        admin.send("create", &configuration).assert_succeeded();
    }
}

/// How many calls the API server has made under the second registration. `phase` is `admit` or `validating`.
fn skipped(cluster: &Cluster, phase: &str, is_rejected: bool) -> u64 {
    let metrics = cluster
        .kubectl(Writer::Admin)
        .run("get --raw /metrics")
        .stdout;
    let series =
        format!("apiserver_admission_webhook_admission_duration_seconds_count{{name=\"{SKIPPED}-");
    let labels = format!("rejected=\"{is_rejected}\",type=\"{phase}\"");
    let lines = metrics
        .lines()
        .filter(|line| line.starts_with(&series) && line.contains(&labels));
    lines
        .map(|line| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap())
        .sum()
}

fn assert_sound(mesh: &str) {
    let policy = policy(mesh);
    let cluster = start(&policy);
    let counts = || ["admit", "validating"].map(|phase| skipped(&cluster, phase, false));
    let (earlier, audited) = (counts(), cluster.audit_log().len());
    register_opposite(&cluster);
    let probe = shapes("shop", "probe", 1).swap_remove(0);
    eventually("the second registration holds", || {
        SHOP.apply(&cluster, &probe, "").unwrap();
        counts()
            .iter()
            .zip(earlier)
            .all(|(now, earlier)| *now > earlier)
    });

    for history in History::all() {
        for (position, write) in history.writes.iter().enumerate() {
            if write.is_after_outage {
                history.send(&cluster, write, UNREVIEWED).ok();
            }
            // The write, the same again, and the same by whoever writes next.
            let next = &history.writes[(position + 1) % history.writes.len()];
            for by in [write, write, next] {
                if let Err(refusal) = history.send(&cluster, write, &history.writer(by).user()) {
                    let is_sound = !refusal.message.contains(SKIPPED)
                        && !refusal.message.contains("expression");
                    assert!(is_sound, "{refusal:?} at {position} of {history:#?}");
                }
            }
        }
    }

    for (now, earlier) in counts().into_iter().zip(earlier) {
        assert!(
            now - earlier > HISTORIES as u64,
            "only {} were skipped",
            now - earlier
        );
    }
    assert_eq!(skipped(&cluster, "validating", true), 0);
    let mut unpatched = 0;
    for event in &cluster.audit_log()[audited..] {
        for note in event["annotations"]
            .as_object()
            .into_iter()
            .flatten()
            .filter_map(|(_, it)| it.as_str())
        {
            if note.contains(&format!("\"configuration\":\"{SKIPPED}\"")) {
                assert!(
                    note.contains("\"mutated\":false"),
                    "a skipped write would have been patched: {event}"
                );
                unpatched += 1;
            }
        }
    }
    assert!(unpatched > HISTORIES);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_skipped_write_would_have_got_no_denial_and_no_patch() {
    assert_sound("rules: {zone/unknown-writer: {mode: enforce}}");
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_skipped_write_would_have_got_none_under_precedence_either() {
    assert_sound("unclaimed: precedence");
}

/// The API server stores an unchanged apply if its new time puts the managers in another order.
fn timeless(mut object: Value) -> Value {
    if let Some(Value::Array(managers)) = object.pointer_mut("/metadata/managedFields") {
        managers.iter_mut().for_each(|it| it["time"] = Value::Null);
        managers.sort_by_key(Value::to_string);
    }
    with_metadata(object, json!({"resourceVersion": null}))
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn nothing_is_stored_while_demarc_is_down() {
    let policy = policy("");
    let mut cluster = start(&policy);
    cluster.demarc.kill();
    let admin = Api::new(&cluster.kubeconfig(), UNREVIEWED);
    let (mut admitted, mut refused) = (0, 0);
    for history in History::all() {
        let path = path(&history.object(0));
        // The others' subresources are not registered, since no rule or claim reads what they can change.
        let is_registered = |write: &&Write| {
            !matches!(write.verb, Verb::Status | Verb::Scale) || path.contains("/services/")
        };
        for write in history.writes.iter().filter(is_registered) {
            if write.is_after_outage || admin.get(&path).is_null() {
                history.send(&cluster, write, UNREVIEWED).ok();
            }
            let before = timeless(admin.get(&path));
            let answer = history.send(&cluster, write, &history.writer(write).user());
            assert_eq!(timeless(admin.get(&path)), before, "{write:?}");
            *if answer.is_ok() {
                &mut admitted
            } else {
                &mut refused
            } += 1;
        }
    }
    assert!(
        admitted > HISTORIES / 2 && refused > HISTORIES / 2,
        "{admitted} and {refused}"
    );
}
