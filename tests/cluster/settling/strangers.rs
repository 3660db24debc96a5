//! Reviews that the API server did not send, and who may read the list of losses.

use std::io::Write;
use std::net::{Shutdown, TcpListener, TcpStream};
use std::ops::RangeInclusive;
use std::thread::{self, sleep};
use std::time::{Duration, Instant};
use std::{fs, io};

use serde_json::{Value, json};

use super::loops::{self, Loop, Tool};
use super::{OPTIONS, POLICY, config_map, prepared, stored_in};
use crate::harness::{Cluster, Exporter, Writer, run};
use crate::objects::{merged, namespace, object, route, with_metadata};
use crate::plant::plant;
use crate::support::{Server, assert_has, assert_lacks, eventually, http, tls};

const SHOP: Writer = Writer::ServiceAccount("shop", "flux");
const ANSWERED: &str = "demarc_challenges_total{result=\"answered\"}";
const FAILED: &str = "demarc_challenges_total{result=\"failed\"}";
const RELAYED: &str = "x-forwarded-for: 192.0.2.1\r\n";

/// A cluster whose demarc has not been called yet.
fn fresh_cluster() -> Cluster {
    let mut cluster = prepared(Cluster::exclusive(OPTIONS));
    cluster.start_cache();
    cluster
}

fn quota(namespace: &str, pods: &str) -> Value {
    object(
        "v1",
        "ResourceQuota",
        namespace,
        "budget",
        json!({"hard": {"pods": pods}}),
    )
}

/// In a new namespace, data gives a quota 40 pods. Returns a loop of the shop's that declares the same quota.
fn shared_quota<'a>(cluster: &'a Cluster, name: &'static str) -> Loop<'a> {
    plant(cluster, [namespace(name)]);
    let id = format!("{name}_budget__ResourceQuota");
    let [data, shop] =
        ["data", "shop"].map(|team| loops::on(cluster, team).named(name).created(&[&id]));
    data.apply(&quota(name, "40")).assert_succeeded();
    shop
}

/// The review of a write by the shop's Flux.
fn review(new: &Value, old: Option<&Value>) -> Value {
    let (group, version) = new["apiVersion"]
        .as_str()
        .unwrap()
        .split_once('/')
        .unwrap_or(("", "v1"));
    json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {
        "uid": "made-up",
        "operation": if old.is_some() { "UPDATE" } else { "CREATE" },
        "userInfo": {"username": "system:serviceaccount:shop:flux"},
        "kind": {"group": group, "version": version, "kind": new["kind"]},
        "namespace": new["metadata"]["namespace"],
        "name": new["metadata"]["name"],
        "object": new,
        "oldObject": old,
        "options": {"fieldManager": "kustomize-controller"},
    }})
}

/// The review in which that loop applies the quota with so many pods.
fn quota_review(cluster: &Cluster, name: &str, pods: &str) -> Value {
    let old = stored_in(cluster, &quota(name, pods));
    let marks = Tool::Kustomization.marks(name, "shop", &old);
    let new = with_metadata(merged(old.clone(), quota(name, pods)), marks);
    review(&new, Some(&old))
}

/// Posts a review, and returns the `response` of its answer.
fn post(cluster: &Cluster, socket: TcpStream, path: &str, headers: &str, review: &Value) -> Value {
    let client = tls::client(&cluster.demarc.certificate_pem, None);
    let mut stream = tls::connect_to("127.0.0.1", client, socket);
    let (status, body) = http::exchange_with(
        &mut stream,
        "POST",
        path,
        headers,
        review.to_string().as_bytes(),
    );
    assert_eq!(status, 200, "{body}");
    body.parse::<Value>().unwrap()["response"].take()
}

fn post_as_stranger(cluster: &Cluster, path: &str, review: &Value) -> Value {
    let socket = http::connect_as_stranger(&cluster.demarc.listen);
    post(cluster, socket, path, "", review)
}

/// Makes a real write, and waits for its record. All that was logged before is then in the log too.
fn write_on_record(cluster: &Cluster, name: &str) {
    cluster
        .kubectl(SHOP)
        .send("create", &route("shop", name))
        .assert_succeeded();
    let object = format!("VirtualService shop/{name}");
    eventually("the change is logged", || {
        cluster
            .demarc
            .logged("change")
            .iter()
            .any(|line| line["object"] == object)
    });
}

/// The namespaces of the listed losses.
fn losses(cluster: &Cluster) -> Vec<Value> {
    let list: Value = cluster.demarc.get("/conflicts").1.parse().unwrap();
    let all = list["conflicts"].as_array().unwrap();
    all.iter()
        .map(|it| it["object"]["namespace"].clone())
        .collect()
}

/// The series that reviews move.
fn counters(cluster: &Cluster) -> Vec<String> {
    let metrics = cluster.demarc.metrics();
    let is_moved = |line: &&str| {
        ["reviews", "conflicts", "findings"]
            .iter()
            .any(|name| line.starts_with(&format!("demarc_{name}_total")))
    };
    let mut lines = Vec::from_iter(metrics.lines().filter(is_moved).map(str::to_owned));
    lines.sort();
    lines
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_made_up_review_does_not_erase_a_real_loss() {
    let cluster = fresh_cluster();
    let shop = shared_quota(&cluster, "shop-real");
    shop.dry_run(&quota("shop-real", "99"))
        .assert_says("put back");
    eventually("the loss is listed", || losses(&cluster) == ["shop-real"]);
    // Within ten seconds, a write that loses nothing is taken for the same write.
    sleep(Duration::from_secs(11));

    post_as_stranger(
        &cluster,
        "/mutate",
        &quota_review(&cluster, "shop-real", "40"),
    );
    write_on_record(&cluster, "later");
    assert_eq!(losses(&cluster), ["shop-real"]);

    shop.dry_run(&quota("shop-real", "40")).assert_succeeded();
    assert!(losses(&cluster).is_empty());
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_made_up_review_moves_no_counter_and_causes_no_event() {
    let mut cluster = fresh_cluster();
    shared_quota(&cluster, "shop-framed");
    shared_quota(&cluster, "shop-real");
    cluster.start_cache();
    let shop = loops::on(&cluster, "shop").named("shop-real");
    shop.dry_run(&quota("shop-real", "99"))
        .assert_says("put back");
    eventually("a replica's first review counts", || {
        losses(&cluster) == ["shop-real"]
            && cluster
                .demarc
                .metric("demarc_reviews_total{webhook=\"validate\",verdict=\"allowed\"}")
                == 1
    });
    let before = counters(&cluster);
    assert_has(&before.concat(), "claim=\"quotas\"");

    let answer = post_as_stranger(
        &cluster,
        "/mutate",
        &quota_review(&cluster, "shop-framed", "99"),
    );
    assert_has(&answer["warnings"].to_string(), "put back");

    let flags = format!(
        "--policy {POLICY} {} --webhook http://{} --events --objects-only",
        cluster.kubeconfig_flag(),
        cluster.demarc.admin
    );
    let exporter = Exporter::start(tempfile::tempdir().unwrap(), &flags);
    exporter.series_with("demarc_export_errors{part=\"events\"} 0");
    let told = cluster
        .kubectl(Writer::Admin)
        .run("get events -n shop -o jsonpath={.items[*].involvedObject.name}");
    assert_eq!(
        (told.stdout.as_str(), counters(&cluster)),
        ("shop-real", before)
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_made_up_review_gets_its_verdict_and_no_line_in_the_log() {
    let cluster = fresh_cluster();
    write_on_record(&cluster, "first");
    let change = review(&route("shop", "made-up"), None);
    let refused = review(&route("istio-system", "made-up"), None);
    assert_eq!(
        post_as_stranger(&cluster, "/validate", &change)["allowed"],
        true
    );
    assert_eq!(
        post_as_stranger(&cluster, "/validate", &refused)["allowed"],
        false
    );
    // What the API server's proxy relays comes from the API server's own address.
    post(
        &cluster,
        cluster.demarc.connect(),
        "/validate",
        RELAYED,
        &change,
    );
    write_on_record(&cluster, "later");
    assert_lacks(&cluster.demarc.process.stderr(), "made-up");

    eventually("the relayed review is counted", || {
        cluster.demarc.metric("demarc_unproven_reviews_total") >= 1
    });
    cluster.demarc.process.signal("INT");
    eventually("the stranger is named", || {
        let log = cluster.demarc.log();
        log.iter()
            .any(|line| line["callers"] == "127.0.0.2" && line["reviews"] == 2)
    });
    assert_lacks(&cluster.demarc.process.stderr(), "made-up");
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn only_a_call_causes_a_challenge_and_a_stranger_only_so_many() {
    let cluster = fresh_cluster();
    let challenges = || cluster.demarc.metric(ANSWERED) + cluster.demarc.metric(FAILED);
    assert_eq!(challenges(), 0);
    write_on_record(&cluster, "first");
    let settled = challenges();
    write_on_record(&cluster, "second");
    sleep(Duration::from_secs(2));
    assert_eq!(challenges(), settled);
    assert!(
        cluster
            .kubectl(Writer::Admin)
            .get("configmap demarc-proof")
            .is_null()
    );

    let start = Instant::now();
    post_as_stranger(
        &cluster,
        "/validate",
        &review(&route("shop", "made-up"), None),
    );
    eventually("the burst is over", || challenges() > settled + 35);
    assert!(challenges() - settled <= 33 + start.elapsed().as_secs());
    write_on_record(&cluster, "later");
    assert_lacks(&cluster.demarc.process.stderr(), "made-up");
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_record_waits_for_a_proof_that_another_replica_may_answer() {
    let cluster = fresh_cluster();
    let (admin, dir) = (cluster.kubectl(Writer::Admin), cluster.kubeconfig());
    let other = Server::start(
        Server::command(&format!("--policy {POLICY}"))
            .arg("--tls-cert")
            .arg(dir.with_file_name("demarc.crt"))
            .arg("--tls-key")
            .arg(dir.with_file_name("demarc.key")),
    );
    let send_challenges_to = |address: &str| {
        let config = json!({"url": format!("https://{address}/validate")});
        let patch =
            json!({"webhooks": [{"name": "proof.demarc.dev", "clientConfig": config}]}).to_string();
        for kind in ["mutating", "validating"] {
            admin
                .exec(
                    [
                        "patch",
                        &format!("{kind}webhookconfiguration/demarc"),
                        "-p",
                        &patch,
                    ],
                    "",
                )
                .assert_succeeded();
        }
    };
    // That listener speaks no TLS, so the API server's calls fail.
    send_challenges_to(&other.admin);
    let challenge = with_metadata(
        config_map("default", "demarc-proof", json!({})),
        json!({"labels": {"demarc.dev/proof": "keep"}}),
    );
    eventually("no challenge is answered", || {
        !admin
            .send("create --dry-run=server", &challenge)
            .assert_succeeded()
            .stderr
            .contains("called from")
    });
    cluster
        .kubectl(SHOP)
        .send("create", &route("shop", "held"))
        .assert_succeeded();
    eventually("challenges fail", || cluster.demarc.metric(FAILED) >= 2);
    assert!(cluster.demarc.logged("change").is_empty());

    send_challenges_to(&other.listen);
    eventually("the change is logged", || {
        cluster.demarc.logged("change").len() == 1
    });
    assert_eq!(cluster.demarc.metric("demarc_unproven_reviews_total"), 0);
}

/// Carries each connection to `target` from the next of these addresses, as konnectivity's agents do. Returns its port.
fn start_agents(target: String, hosts: RangeInclusive<u8>) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    thread::spawn(move || {
        for (near, host) in listener.incoming().flatten().zip(hosts.cycle()) {
            let far = http::connect_from(&format!("127.0.0.{host}"), &target);
            let back = (far.try_clone().unwrap(), near.try_clone().unwrap());
            for (mut from, mut to) in [(near, far), back] {
                thread::spawn(move || {
                    let _ = io::copy(&mut from, &mut to);
                    to.shutdown(Shutdown::Write)
                });
            }
        }
    });
    port
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn challenges_go_on_until_they_come_from_the_reviews_address() {
    let mut cluster = prepared(Cluster::exclusive(OPTIONS));
    cluster.demarc.kill();
    let identity = tls::self_signed("demarc.default.svc");
    let [certificate, key] =
        ["service.crt", "service.key"].map(|name| cluster.kubeconfig().with_file_name(name));
    fs::write(&certificate, identity.cert.pem()).unwrap();
    fs::write(&key, identity.key.serialize_pem()).unwrap();
    let (certificate, key) = (certificate.display(), key.display());
    let server = Server::start(&mut Server::command(&format!(
        "--policy {POLICY} --cluster {} --tls-cert {certificate} --tls-key {key}",
        cluster.kubeconfig_flag()
    )));
    // The API server calls a Service over HTTP/1.1, where an answer can close the connection.
    let registration = run(&format!(
        "registration --policy {POLICY} --service default/demarc --ca-file {certificate}"
    ));
    let of_reviews = start_agents(server.listen.clone(), 14..=14);
    let of_challenges = start_agents(server.listen.clone(), 10..=14);
    let admin = cluster.kubectl(Writer::Admin);
    for mut configuration in serde_saphyr::from_multiple::<Value>(&registration.stdout).unwrap() {
        for webhook in configuration["webhooks"].as_array_mut().unwrap() {
            let is_proof = webhook["name"] == "proof.demarc.dev";
            let port = if is_proof { of_challenges } else { of_reviews };
            webhook["clientConfig"]["service"]["port"] = json!(port);
        }
        admin.send("replace", &configuration).assert_succeeded();
    }
    let spec = json!({"type": "ExternalName", "externalName": "localhost"});
    plant(
        &cluster,
        [object("v1", "Service", "default", "demarc", spec)],
    );

    eventually("the API server calls through the agents", || {
        let outcome = cluster
            .kubectl(SHOP)
            .send("create", &route("shop", "carried"));
        outcome.stdout.contains("created")
    });
    eventually("the change is logged", || {
        server.logged("change").len() == 1
    });
    let proven = server.logged("the API server calls from this address");
    assert_eq!(proven.len(), 5, "{proven:?}");
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn the_losses_are_listed_only_for_those_whom_rbac_allows() {
    let cluster = fresh_cluster();
    let admin = cluster.kubectl(Writer::Admin);
    for command in [
        "delete clusterrolebinding everyone",
        "create serviceaccount reader",
        "create serviceaccount other",
        "create clusterrole losses --verb=get --non-resource-url=/conflicts",
        "create clusterrolebinding losses --clusterrole=losses --serviceaccount=default:reader",
    ] {
        admin.run(command).assert_succeeded();
    }
    let bearer = |arguments: &str| {
        let token = admin.run(&format!("create token {arguments}"));
        format!(
            "authorization: Bearer {}\r\n",
            token.assert_succeeded().stdout.trim()
        )
    };
    let status = |path: &str, headers: &str| {
        let mut stream = http::connect_as_stranger(&cluster.demarc.admin);
        http::exchange_with(&mut stream, "GET", path, headers, b"").0
    };
    let allowed = bearer("reader --audience=demarc");
    eventually("the role is in force", || {
        status("/conflicts", &allowed) == 200
    });
    for headers in [
        "",
        RELAYED,
        "authorization: Bearer made-up\r\n",
        &bearer("other --audience=demarc"),
        &bearer("reader"),
    ] {
        eventually("it is refused", || status("/conflicts", headers) == 403);
    }
    assert_eq!(status("/metrics", ""), 200);
    assert_eq!(cluster.demarc.get("/conflicts").0, 200);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_strangers_stalled_bodies_leave_room_for_the_api_servers() {
    let cluster = fresh_cluster();
    let stall = |mebibytes: usize| {
        let client = tls::client(&cluster.demarc.certificate_pem, None);
        let socket = http::connect_as_stranger(&cluster.demarc.listen);
        let mut stream = tls::connect_to("127.0.0.1", client, socket);
        let length = mebibytes << 20;
        let head =
            format!("POST /validate HTTP/1.1\r\nhost: demarc\r\ncontent-length: {length}\r\n\r\n");
        // The server may close the connection before all has been sent.
        let sent = stream.write_all(&[head.into_bytes(), vec![b' '; length - 1]].concat());
        (stream, sent)
    };
    let _stalled = [12, 21].map(stall);
    let note = json!({"annotations": {"note": "a".repeat(200_000)}});
    let large = with_metadata(route("shop", "large"), note);
    cluster
        .kubectl(SHOP)
        .send("create", &large)
        .assert_succeeded();
}
