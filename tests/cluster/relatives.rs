//! Objects that are harmless alone and come milliseconds apart, as a loop applies them.

use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::harness::{Api, Cluster, Options, Refusal};
use crate::objects::{merged, namespace, object, with_metadata};
use crate::plant::plant;
use crate::support::{assert_has, eventually};

const OPTIONS: Options = Options {
    policy: "tests/cases/relatives/policy",
    discovery: false,
    registration: &[],
};
const ISTIO: &str = "networking.istio.io/v1";
const FLUX: &str = "fieldManager=kustomize-controller";

fn cluster() -> &'static Cluster {
    static SHARED: LazyLock<Cluster> = LazyLock::new(|| {
        let mut cluster = Cluster::shared(OPTIONS);
        cluster.start_cache();
        plant(&cluster, ["books", "films"].map(namespace));
        cluster
    });
    &SHARED
}

fn path(object: &Value) -> String {
    let text = |pointer: &str| object.pointer(pointer).unwrap().as_str().unwrap();
    let root = if text("/apiVersion") == "v1" {
        "api"
    } else {
        "apis"
    };
    let plural = text("/kind").to_lowercase().replace("entry", "entrie") + "s";
    format!(
        "/{root}/{}/namespaces/{}/{plural}/{}",
        text("/apiVersion"),
        text("/metadata/namespace"),
        text("/metadata/name")
    )
}

fn apply(object: &Value, query: &str) -> Result<Value, Refusal> {
    let user = format!(
        "system:serviceaccount:{}:flux",
        object["metadata"]["namespace"].as_str().unwrap()
    );
    let labels = json!({"kustomize.toolkit.fluxcd.io/name": "apps", "kustomize.toolkit.fluxcd.io/namespace": "books"});
    Api::new(&cluster().kubeconfig(), &user).apply(
        &path(object),
        query,
        &with_metadata(object.clone(), json!({"labels": labels})),
    )
}

fn entry(name: &str, resolution: &str) -> Value {
    let ports = json!([{"number": 443, "name": "tls", "protocol": "TLS"}]);
    let spec = json!({"hosts": [format!("*.{name}.partner.example")], "exportTo": ["."], "resolution": resolution, "ports": ports});
    object(ISTIO, "ServiceEntry", "books", name, spec)
}

fn rule(name: &str, detects_outliers: bool) -> Value {
    let policy =
        json!({"outlierDetection": detects_outliers.then(|| json!({"consecutive5xxErrors": 3}))});
    let pool = json!({"connectionPool": {"tcp": {"maxConnections": 64}}});
    let host = format!("*.{name}.partner.example");
    let spec = json!({"host": host, "exportTo": ["."], "trafficPolicy": pool});
    object(
        ISTIO,
        "DestinationRule",
        "books",
        name,
        merged(spec, json!({"trafficPolicy": policy})),
    )
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn the_second_half_of_a_crash_is_refused_however_soon_it_comes() {
    for round in 0..20 {
        let name = format!("race-{round}");
        let mut halves = [rule(&name, true), entry(&name, "DYNAMIC_DNS")];
        halves.rotate_left(round % 2);
        for half in &halves {
            apply(half, &format!("{FLUX}&dryRun=All")).unwrap();
        }
        apply(&halves[0], FLUX).unwrap();
        assert_has(
            &apply(&halves[1], FLUX).unwrap_err().message,
            "[isolation/istiod]",
        );
    }
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_commit_may_take_one_half_away_and_add_the_other() {
    for object in [rule("swap", true), entry("swap", "NONE")] {
        apply(&object, FLUX).unwrap();
    }
    let commit = [rule("swap", false), entry("swap", "DYNAMIC_DNS")];
    for query in [&format!("{FLUX}&dryRun=All"), FLUX] {
        for object in &commit {
            apply(object, query).unwrap();
        }
    }
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_setting_waits_for_the_rest_of_its_commit() {
    for object in [rule("wait", false), entry("wait", "DYNAMIC_DNS")] {
        apply(&object, FLUX).unwrap();
    }
    let spec = json!({"interval": "1m", "prune": true, "sourceRef": {"kind": "GitRepository", "name": "apps"}, "serviceAccountName": "flux"});
    let kustomization = object(
        "kustomize.toolkit.fluxcd.io/v1",
        "Kustomization",
        "books",
        "apps",
        spec,
    );
    plant(cluster(), [kustomization.clone()]);
    let set_status = |applied: &str| {
        let inventory =
            json!({"entries": [{"id": "books_wait_networking.istio.io_ServiceEntry", "v": "v1"}]});
        let status = json!({"lastAttemptedRevision": "2", "lastAppliedRevision": applied, "inventory": inventory});
        let api = Api::new(&cluster().kubeconfig(), "system:kube-controller-manager");
        api.patch(
            &format!("{}/status", path(&kustomization)),
            &json!({"status": status}),
        )
        .unwrap();
    };
    let detection = |stored: Value| stored["spec"]["trafficPolicy"]["outlierDetection"].clone();

    set_status("1");
    eventually("the setting is left out", || {
        apply(&rule("wait", true), FLUX).is_ok_and(|it| detection(it).is_null())
    });
    // Had the commit not mended the ServiceEntry, the next interval would be refused.
    set_status("2");
    eventually("the setting is refused", || {
        apply(&rule("wait", true), FLUX).is_err()
    });
    apply(&entry("wait", "NONE"), FLUX).unwrap();
    eventually("the setting lands", || {
        apply(&rule("wait", true), FLUX).is_ok_and(|it| !detection(it).is_null())
    });
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn subsets_times_ports_are_refused_whichever_comes_last() {
    for (name, is_service_first) in [("service-first", true), ("rule-first", false)] {
        let ports = Value::from_iter(
            (0..60).map(|index| json!({"name": format!("http-{index}"), "port": 8000 + index})),
        );
        let subsets =
            Value::from_iter((0..40).map(
                |index| json!({"name": format!("v{index}"), "labels": {"v": index.to_string()}}),
            ));
        let mut pair = [
            object(
                ISTIO,
                "DestinationRule",
                "films",
                name,
                json!({"host": name, "subsets": subsets}),
            ),
            object("v1", "Service", "films", name, json!({"ports": ports})),
        ];
        pair.rotate_left(is_service_first.into());
        apply(&pair[0], FLUX).unwrap();
        let refusal = apply(&pair[1], FLUX).unwrap_err();
        assert_has(
            &refusal.message,
            &format!("DestinationRule films/{name}, 140.6 MiB for 2460 clusters"),
        );
    }
}
