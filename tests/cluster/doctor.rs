//! `demarc doctor` on a sound installation, and on each fault in turn.

use std::fs;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::harness::{Cluster, Writer, demarc, run};
use crate::objects::object;
use crate::support::eventually;
use crate::support::tls::{self, Ca};
use crate::{inventory, starter};

const DAY: Duration = Duration::from_secs(86_400);
const VALIDATING: &str = "validatingwebhookconfiguration/demarc";

/// Runs doctor until it reports exactly these `severity[code]`, since the API server sees a change a little later.
#[track_caller]
fn assert_finds(cluster: &Cluster, flags: &str, expected: &[&str], words: &str) {
    let mut command = demarc();
    command
        .args(["doctor", "--kubeconfig"])
        .arg(cluster.kubeconfig())
        .env("NO_COLOR", "1");
    command
        .args(flags.split_whitespace())
        .env("DEMARC_POLICY", "policies");
    eventually(
        &format!("doctor reports {expected:?}, with {words:?}"),
        || {
            let output = command.output().unwrap();
            let text = String::from_utf8(output.stdout).unwrap();
            println!("{text}{}", String::from_utf8_lossy(&output.stderr));
            let heads = text
                .lines()
                .filter_map(|line| Some(line.split_once(": ")?.0));
            let found: Vec<&str> = heads
                .filter(|head| head.starts_with("error[") || head.starts_with("warning["))
                // These clusters have only part of the baseline, which has tests of its own.
                .filter(|head| !head.starts_with("warning[baseline/"))
                .collect();
            let status = i32::from(expected.iter().any(|it| it.starts_with("error")));
            found == expected && text.contains(words) && output.status.code() == Some(status)
        },
    );
}

/// A TLS Secret with a certificate that began 300 days ago.
fn tls_secret(ca: &Ca, until: SystemTime) -> Value {
    let mut params = tls::for_host("demarc.default.svc");
    (params.not_before, params.not_after) = ((SystemTime::now() - 300 * DAY).into(), until.into());
    let leaf = ca.issue(&params).cert;
    let metadata = json!({"name": "demarc-tls", "namespace": "default"});
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {"tls.crt": leaf.pem()}})
}

fn check_loops(cluster: &Cluster) {
    let admin = cluster.kubectl(Writer::Admin);
    let planter = cluster.kubectl(starter::CONTROLLER);
    let apply = |namespace: &str, name: &str, account: Option<&str>| {
        let source = json!({"kind": "GitRepository", "name": name});
        let spec = json!({"interval": "10m", "prune": true, "serviceAccountName": account, "sourceRef": source});
        let one = object(
            "kustomize.toolkit.fluxcd.io/v1",
            "Kustomization",
            namespace,
            name,
            spec,
        );
        planter.send("apply", &one).assert_succeeded();
    };
    apply("shop", "web", Some("flux"));
    apply("shop", "cart", Some("flux"));
    apply("payments", "api", None);
    assert_finds(cluster, "", &[], "0 errors");
    apply("shop", "cart", None);
    assert_finds(
        cluster,
        "",
        &["warning[shared-account]"],
        "kustomize-controller's own account",
    );
    apply("shop", "cart", Some("flux"));
    apply("default", "stray", Some("nobody"));
    assert_finds(
        cluster,
        "",
        &["warning[unknown-account]"],
        "system:serviceaccount:default:nobody",
    );
    admin
        .run("delete kustomization stray -n default")
        .assert_succeeded();
}

fn check_registration(cluster: &Cluster, restore: impl Fn(&str)) {
    let (admin, newer) = (cluster.kubectl(Writer::Admin), tempfile::tempdir().unwrap());
    for file in fs::read_dir("policies").unwrap().flatten() {
        fs::copy(file.path(), newer.path().join(file.file_name())).unwrap();
    }
    let spec =
        json!({"authority": "platform", "match": {"kinds": ["LimitRange"]}, "onConflict": "deny"});
    let claim = json!({"apiVersion": "demarc.dev/v1", "kind": "Claim", "metadata": {"name": "ranges"}, "spec": spec});
    fs::write(newer.path().join("ranges.yaml"), claim.to_string()).unwrap();
    let flags = format!("--policy {}", newer.path().display());
    assert_finds(
        cluster,
        &flags,
        &["error[registration]"; 2],
        "does not cover limitranges",
    );

    for (selector, severity) in [
        ("objectSelector", "error"),
        ("namespaceSelector", "warning"),
    ] {
        let path = format!("/webhooks/0/{selector}");
        let patch =
            json!([{"op": "add", "path": path, "value": {"matchLabels": {"guarded": "yes"}}}])
                .to_string();
        admin
            .exec(["patch", VALIDATING, "--type=json", "-p", &patch], "")
            .assert_succeeded();
        assert_finds(
            cluster,
            "",
            &[&format!("{severity}[registration]")],
            "label",
        );
        restore("");
    }
    let patch = json!({"webhooks": [{"name": "proof.demarc.dev", "$patch": "delete"}]}).to_string();
    admin
        .exec(["patch", VALIDATING, "-p", &patch], "")
        .assert_succeeded();
    assert_finds(
        cluster,
        "",
        &["error[registration]"],
        "is out of date: without the webhook proof.demarc.dev",
    );
    restore("--failure-policy Ignore");
    assert_finds(
        cluster,
        "",
        &["warning[failure-policy]"; 2],
        "failurePolicy Ignore",
    );
    restore("");
    assert_finds(cluster, "", &[], "0 errors");
}

fn check_stored_certificate(cluster: &Cluster, url: &str, served_pem: &str) {
    let (admin, ours, now) = (
        cluster.kubectl(Writer::Admin),
        Ca::new("ours"),
        SystemTime::now(),
    );
    cluster.register(url, Some(&(ours.pem() + served_pem)));
    let flags = "--tls-secret default/demarc-tls";
    assert_finds(
        cluster,
        flags,
        &["warning[certificate]"],
        "cannot read Secret default/demarc-tls",
    );
    for (secret, expected, words) in [
        (tls_secret(&ours, now + 65 * DAY), &[][..], "0 errors"),
        (
            tls_secret(&ours, now + 5 * DAY),
            &["warning[expiry]"],
            "demarc's certificate expires at",
        ),
        (
            tls_secret(&ours, now - DAY),
            &["error[expiry]"],
            "demarc's certificate expired at",
        ),
        (
            tls_secret(&Ca::new("theirs"), now + 65 * DAY),
            &["error[certificate]"],
            "no CA in the registration's bundle",
        ),
    ] {
        admin.send("apply", &secret).assert_succeeded();
        assert_finds(cluster, flags, expected, words);
    }
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn reports_each_fault_and_nothing_else() {
    let mut cluster = starter::exclusive(starter::OPTIONS);
    let (url, pem) = (
        format!("--url {}", cluster.demarc.url()),
        cluster.demarc.certificate_pem.clone(),
    );
    assert_finds(&cluster, "", &[], "0 errors");

    check_loops(&cluster);
    check_registration(&cluster, |flags| {
        cluster.register(&format!("{url} {flags}"), Some(&pem))
    });
    check_stored_certificate(&cluster, &url, &pem);

    let untrusted = ["error[certificate]", "error[reachability]"];
    cluster.register(&url, Some(&Ca::new("another").pem()));
    assert_finds(
        &cluster,
        "",
        &untrusted,
        "CA bundle does not vouch for the certificate",
    );
    cluster.register(&url, None);
    assert_finds(&cluster, "", &untrusted, "has no CA bundle");
    cluster.register(&url, Some(&pem));
    cluster.demarc.kill();
    assert_finds(&cluster, "", &untrusted, "cannot reach demarc");

    cluster
        .kubectl(Writer::Admin)
        .run(&format!(
            "delete {VALIDATING} mutatingwebhookconfiguration/demarc"
        ))
        .assert_succeeded();
    assert_finds(
        &cluster,
        "",
        &["error[registration]"; 2],
        "there is no ValidatingWebhookConfiguration demarc",
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn says_that_a_reader_cannot_check_the_way_to_demarc() {
    let cluster = inventory::exclusive();
    for command in [
        "clusterrole reader --verb=get,list --resource=*.*",
        "clusterrolebinding reader --clusterrole=reader --user=reader",
    ] {
        cluster
            .kubectl(Writer::Admin)
            .run(&format!("create {command}"))
            .assert_succeeded();
    }
    let command = format!(
        "doctor --policy {} {}",
        inventory::POLICY,
        cluster.kubeconfig_flag_of("reader")
    );
    eventually("doctor warns", || {
        run(&command)
            .stdout
            .contains("warning[reachability]: whether the API server can call")
    });
}
