//! The way from a cluster in use to `enforce`: `init --cluster`, `audit --enforce`, and then each writer's next edit.

mod rebuild;
mod scene;
mod turns;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use self::scene::Write;
use crate::harness::{Cluster, Options, Outcome, Writer, run};
use crate::objects::{route, with_metadata};
use crate::support::{assert_has, assert_lacks, eventually};

const HELM: &str = "--writer helm/*=alice";
const UNTOLD: &str = "rehearsal/unknown-writer";

/// Object, user and rule.
type Refusals = BTreeSet<[String; 3]>;

fn rehearse(cluster: &Cluster, policy: &Path, flags: &str) -> Refusals {
    let command = format!(
        "audit --enforce -o json --policy {} {} {flags}",
        policy.display(),
        cluster.kubeconfig_flag()
    );
    let report = run(&command).report();
    assert_eq!(report["errors"], Value::Null);
    let denials = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|finding| finding["action"] == "deny");
    denials
        .map(|it| ["object", "writer", "rule"].map(|key| it[key].as_str().unwrap_or("").to_owned()))
        .collect()
}

fn rules(outcome: &Outcome, prefix: &str) -> Vec<String> {
    let findings = outcome
        .stderr
        .lines()
        .filter_map(|line| line.strip_prefix(prefix)?.split_once("] "));
    findings.map(|(rule, _)| rule.to_owned()).collect()
}

fn edit_all(cluster: &Cluster, writes: &[Write]) -> Refusals {
    let mut refusals = Refusals::new();
    for write in writes {
        let outcome = write.edit(cluster);
        if !outcome.stderr.contains("denied the request") {
            outcome.assert_succeeded();
        }
        refusals.extend(
            rules(&outcome, "[")
                .into_iter()
                .map(|rule| [write.name(), write.user(), rule]),
        );
    }
    refusals
}

/// The same writes are refused. A zone's denial hides the other rules from a writer, and not from the rehearsal.
#[track_caller]
fn assert_agree(refused: &Refusals, named: &Refusals) {
    let is_hidden = |[object, user, rule]: &&[String; 3]| {
        let is_zones =
            |[a, b, rule]: &[String; 3]| (a, b) == (object, user) && rule.starts_with("zone/");
        !rule.starts_with("zone/") && named.iter().any(is_zones)
    };
    assert_eq!(
        *refused,
        named.iter().filter(|it| !is_hidden(it)).cloned().collect()
    );
}

/// Has the cluster's demarc serve the draft, with every rule in this mode.
fn serve(cluster: &mut Cluster, draft: &Path, mode: &str) {
    for file in fs::read_dir(draft).unwrap().flatten() {
        let text = fs::read_to_string(file.path())
            .unwrap()
            .replace("mode: audit", &format!("mode: {mode}"));
        fs::write(
            Path::new(&cluster.demarc.policy).join(file.file_name()),
            text,
        )
        .unwrap();
    }
    cluster.demarc.restart("");
    cluster.register(
        &format!("--url {}", cluster.demarc.url()),
        Some(&cluster.demarc.certificate_pem),
    );
    eventually("demarc is called again", || {
        cluster
            .kubectl(Writer::Admin)
            .send("create --dry-run=server", &route("default", "probe"));
        cluster
            .demarc
            .metric("demarc_review_duration_seconds_count{webhook=\"validate\"}")
            > 0
    });
}

fn edit_file(path: &Path, change: impl Fn(String) -> String) {
    let before = fs::read_to_string(path).unwrap();
    let after = change(before.clone());
    assert_ne!(before, after);
    fs::write(path, after).unwrap();
}

fn check_draft(draft: &Path, questions: &str) {
    let text = ["mesh.yaml", "authorities.yaml", "tenants.yaml"]
        .map(|it| fs::read_to_string(draft.join(it)).unwrap());
    let documents: Vec<Value> = serde_saphyr::from_multiple(&text.concat()).unwrap();
    let tenants = documents
        .iter()
        .filter(|it| it["kind"] == "Tenant")
        .map(|it| &it["metadata"]["name"]);
    assert_eq!(Vec::from_iter(tenants), ["bookinfo", "lab", "shop"]);
    let spec = |name: &str| {
        &documents
            .iter()
            .find(|it| it["metadata"]["name"] == name)
            .unwrap()["spec"]
    };

    let account = json!({"kind": "ServiceAccount", "namespace": "certs", "name": "cert-manager"});
    assert_eq!(
        spec("mesh")["integrations"],
        json!([{"name": "cert-manager", "subjects": [account]}, "metallb"])
    );
    assert_eq!(
        spec("mesh")["enrollment"],
        json!([{"istio-injection": "enabled"}, {"istio.io/rev": "1-31"}])
    );
    assert_eq!(
        spec("platform")["subjects"][0],
        json!({"kind": "User", "name": "alice"})
    );
    assert_eq!(
        spec("shop")["hosts"],
        json!([{"host": "api.example.com", "paths": ["/v1/shop"]}, "shop.example.com"])
    );
    assert_eq!(
        spec("shop")["kinds"],
        json!(["Sidecar.networking.istio.io"])
    );
    assert_eq!(spec("shop")["egress"], json!([]));
    assert_eq!(
        spec("lab")["hosts"],
        json!([{"host": "api.example.com", "paths": ["/v1/lab"]}])
    );
    assert_has(questions, "rights in every namespace: training/");
    assert_has(questions, "VirtualService shop/discovery");
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn what_enforce_refuses_is_what_the_rehearsal_named() {
    let folder = tempfile::tempdir().unwrap();
    let [live, draft] = ["live", "draft"].map(|name| folder.path().join(name));
    run(&format!("init {}", live.display())).exits(0);
    let mut cluster = Cluster::exclusive(Options {
        policy: live.to_str().unwrap(),
        discovery: false,
        registration: &[],
    });
    let writes = scene::load(&cluster);
    let access = cluster.kubeconfig_flag();
    let init = run(&format!("init {} {HELM} {access}", draft.display())).exits(0);
    check_draft(&draft, &init.stdout);

    // Helm does not say who runs it, so its objects in the platform zone do not pass.
    let untold = rehearse(&cluster, &draft, "")
        .into_iter()
        .filter(|[.., rule]| rule == UNTOLD);
    let expected = [
        "Deployment istio-system/ingress",
        "Service istio-system/ingress",
    ];
    assert_eq!(Vec::from_iter(untold.map(|[object, ..]| object)), expected);

    // As drafted, only content is refused: Bookinfo's, one of shop's routes, and that of the unknown operator.
    let named = rehearse(&cluster, &draft, HELM);
    let users = BTreeSet::from_iter(
        named
            .iter()
            .map(|[_, user, _]| user.rsplit(':').next().unwrap()),
    );
    assert_eq!(
        Vec::from_iter(users),
        ["bookinfo", "operator", "shop"],
        "{named:#?}"
    );
    serve(&mut cluster, &draft, "enforce");
    assert_agree(&edit_all(&cluster, &writes), &named);

    // The offered default and Exceptions admit all of it.
    edit_file(&draft.join("tenants.yaml"), |text| {
        let default = "route/timeout: {default: 1h}";
        assert_has(
            &init.stdout,
            &format!("`{default}` in the `rules` of Tenant bookinfo"),
        );
        let start = "name: \"bookinfo\"\nspec:\n";
        let (head, tail) = text.split_once(start).expect(&text);
        format!("{head}{start}  rules:\n    {default}\n{tail}")
    });
    edit_file(&draft.join("exceptions.yaml"), |text| {
        text.replace("\n# ", "\n")
    });
    assert_eq!(rehearse(&cluster, &draft, HELM), Refusals::new());
    serve(&mut cluster, &draft, "enforce");
    assert_eq!(edit_all(&cluster, &writes), Refusals::new());

    // A policy that forgets Helm's user, the integrations and a kind.
    let sound = folder.path().join("sound");
    fs::create_dir(&sound).unwrap();
    fs::read_dir(&draft)
        .unwrap()
        .flatten()
        .for_each(|it| drop(fs::copy(it.path(), sound.join(it.file_name()))));
    edit_file(&draft.join("authorities.yaml"), |text| {
        text.replace("alice", "bob")
    });
    edit_file(&draft.join("mesh.yaml"), |text| {
        text.replace("- {name: cert-manager", "# ")
    });
    edit_file(&draft.join("tenants.yaml"), |text| {
        text.replace(r#"kinds: ["Sidecar.networking.istio.io"]"#, "")
    });
    let named = rehearse(&cluster, &draft, HELM);
    let objects = BTreeSet::from_iter(named.iter().map(|[object, ..]| object.as_str()));
    assert_eq!(objects.len(), 5, "{named:#?}");
    serve(&mut cluster, &draft, "enforce");
    assert_agree(&edit_all(&cluster, &writes), &named);

    // `diff` asks as the same writers, and so has no word on a Namespace's label, which the platform wrote.
    let [sound, forgetful] = [&sound, &draft].map(|it| {
        edit_file(&it.join("mesh.yaml"), |text| {
            text.replace("mode: audit", "mode: enforce")
        });
        it.display()
    });
    let diff = run(&format!(
        "diff --base {sound} --policy {forgetful} {HELM} {access}"
    ))
    .exits(1)
    .stdout;
    objects.iter().for_each(|object| assert_has(&diff, object));
    assert_lacks(&diff, "istio-injection");

    // In warn mode, an apply that changes nothing already says so.
    edit_file(&draft.join("mesh.yaml"), |text| {
        text.replace("mode: enforce", "mode: audit")
    });
    serve(&mut cluster, &draft, "warn");
    for name in ["Deployment istio-system/ingress", "Sidecar shop/default"] {
        let outcome = writes
            .iter()
            .find(|write| write.name() == name)
            .unwrap()
            .repeat(&cluster);
        assert_eq!(
            rules(
                outcome.assert_says("the first edit is refused"),
                "Warning: ["
            ),
            ["zone/platform"]
        );
    }
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn an_object_made_by_hand_does_not_pass_until_its_writer_is_named() {
    let cluster = crate::starter::exclusive(crate::starter::OPTIONS);
    cluster
        .kubectl(crate::starter::SHOP)
        .send("create", &route("shop", "by-hand"))
        .assert_admitted();
    let of_route = |flags: &str| {
        let all = rehearse(&cluster, Path::new("policies"), flags).into_iter();
        Vec::from_iter(
            all.filter(|[object, ..]| object.ends_with("by-hand"))
                .map(|[_, writer, rule]| [writer, rule]),
        )
    };
    assert_eq!(of_route(""), [["manager/shop/kubectl-create", UNTOLD]]);
    assert!(of_route("--writer manager/shop/*=system:serviceaccount:shop:flux").is_empty());
    let neighbour = "system:serviceaccount:payments:flux";
    assert_eq!(
        of_route(&format!("--writer manager/*={neighbour}")),
        [[neighbour, "zone/tenant"]]
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn an_owner_or_a_restore_does_not_excuse_an_object() {
    let cluster = crate::starter::exclusive(crate::starter::OPTIONS);
    let owner = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web", "uid": "1", "controller": true});
    let owned = with_metadata(route("shop", "owned"), json!({"ownerReferences": [owner]}));
    for (manager, object) in [
        ("operator", owned),
        ("velero-server", route("shop", "restored")),
    ] {
        cluster
            .kubectl(crate::starter::SHOP)
            .send(&format!("create --field-manager={manager}"), &object)
            .assert_admitted();
    }
    let named = rehearse(&cluster, Path::new("policies"), "");
    for (name, key) in [
        ("owned", "owner/shop/Deployment.apps"),
        ("restored", "manager/shop/unrecorded"),
    ] {
        assert!(
            named.contains(&[
                format!("VirtualService shop/{name}"),
                key.into(),
                UNTOLD.into()
            ]),
            "{named:#?}"
        );
    }
}
