//! Replicas that make, publish and renew their own certificates.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::load::Load;
use super::service::Service;
use crate::harness::{Cluster, Writer};
use crate::starter;
use crate::support::tls::served;
use crate::support::{Server, eventually};

const SECRET: &str = "secret demarc-tls -n default";
const FAILING: &str = r#"demarc_reload_failing{what="certificate"}"#;

/// A cluster whose registration has no CA bundle, like the chart's.
fn cluster() -> Cluster {
    let mut cluster = starter::exclusive(starter::OPTIONS);
    cluster.demarc.kill();
    cluster.register("--service default/demarc", None);
    cluster
}

fn replicas(cluster: &Cluster, lifetimes: &str) -> [Server; 3] {
    let flags =
        "--policy policies --tls-secret demarc-tls --service default/demarc --tls-name localhost";
    super::replicas(&format!(
        "{flags} --kubeconfig {} {lifetimes}",
        cluster.kubeconfig().display()
    ))
}

fn decoded(value: &Value) -> String {
    String::from_utf8(STANDARD.decode(value.as_str().unwrap_or_default()).unwrap()).unwrap()
}

fn stored_ca(cluster: &Cluster) -> String {
    decoded(&cluster.kubectl(Writer::Admin).get(SECRET)["data"]["ca.crt"])
}

fn every_bundle_is(cluster: &Cluster, pem: &str) -> bool {
    let both = cluster
        .kubectl(Writer::Admin)
        .get("mutatingwebhookconfigurations,validatingwebhookconfigurations demarc");
    let mut webhooks = both["items"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|it| it["webhooks"].as_array().unwrap());
    webhooks.all(|webhook| {
        decoded(&webhook["clientConfig"]["caBundle"])
            .split_whitespace()
            .eq(pem.split_whitespace())
    })
}

fn cas_made(replicas: &[Server]) -> usize {
    replicas
        .iter()
        .map(|replica| replica.logged("made a new CA").len())
        .sum()
}

/// Waits for the CA that follows `old`, and until every replica serves from it.
fn next_ca(cluster: &Cluster, replicas: &[Server], old: &str, made: usize) -> String {
    eventually("a new CA is made", || cas_made(replicas) >= made);
    let new = stored_ca(cluster);
    assert_ne!(new, old);
    eventually("every replica serves from it", || {
        replicas
            .iter()
            .all(|replica| served(replica.connect(), &new).is_some())
    });
    assert_eq!(cas_made(replicas), made);
    new
}

/// Points the registration at `service`, which leaves it with no bundle until the replicas repair it.
fn connect<'a>(cluster: &Cluster, service: &'a Service, ca: &str) -> Load<'a> {
    cluster.register(&format!("--url {}", service.url), None);
    eventually("the bundle is repaired", || every_bundle_is(cluster, ca));
    let load = Load::new(cluster, service);
    eventually("the API server calls the replicas", || {
        load.write("5s").0 == 201
    });
    load
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn replicas_agree_on_a_ca_and_renew_it_and_their_certificates_without_a_failed_write() {
    let cluster = cluster();
    let replicas = replicas(&cluster, "--ca-lifetime 72s --cert-lifetime 30s");
    let first = next_ca(&cluster, &replicas, "", 1);
    assert!(every_bundle_is(&cluster, &first));
    let leaves = replicas
        .each_ref()
        .map(|replica| served(replica.connect(), &first));
    let service = Service::start(&replicas);

    connect(&cluster, &service, &first).during(|| {
        for (replica, leaf) in replicas.iter().zip(leaves) {
            eventually("its certificate is renewed", || {
                served(replica.connect(), &first).is_some_and(|it| Some(it) != leaf)
            });
        }
        let second = next_ca(&cluster, &replicas, &first, 2);
        eventually("the old CA leaves the bundle", || {
            every_bundle_is(&cluster, &second)
        });
    });
    assert_eq!(
        replicas.each_ref().map(|replica| replica.metric(FAILING)),
        [0; 3]
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_foreign_secret_is_left_alone_and_a_deleted_one_is_replaced_without_a_failed_write() {
    let cluster = cluster();
    let admin = cluster.kubectl(Writer::Admin);
    let metadata = json!({"name": "demarc-tls", "namespace": "default"});
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {"ca.key": "theirs"}});
    let foreign = admin
        .send("create -o json --show-managed-fields", &secret)
        .json();
    let replicas = replicas(&cluster, "");
    for replica in &replicas {
        eventually("it complains", || {
            !replica
                .logged("cannot keep the certificate current")
                .is_empty()
        });
        let error = replica.logged("cannot keep the certificate current")[0]["error"].to_string();
        assert!(
            error.contains("demarc did not make Secret default/demarc-tls"),
            "{error}"
        );
        eventually("the metric shows it", || replica.metric(FAILING) == 1);
        assert_eq!(
            replica.get("/readyz"),
            (503, "no certificate yet\n".to_owned())
        );
    }
    assert_eq!(admin.get(SECRET), foreign);
    assert!(every_bundle_is(&cluster, ""));

    admin.run(&format!("delete {SECRET}")).assert_succeeded();
    let first = next_ca(&cluster, &replicas, "", 1);
    let service = Service::start(&replicas);
    connect(&cluster, &service, &first).during(|| {
        admin.run(&format!("delete {SECRET}")).assert_succeeded();
        let second = next_ca(&cluster, &replicas, &first, 2);
        assert!(every_bundle_is(&cluster, &(first.clone() + &second)));
    });
    assert_eq!(
        replicas
            .each_ref()
            .map(|replica| (replica.metric(FAILING), replica.get("/readyz").0)),
        [(0, 200); 3]
    );
}
