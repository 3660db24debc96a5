//! `demarc init --cluster`.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{Writer, run};
use crate::inventory::{self, INVENTORY, findings};
use crate::objects::{deployment, merged, namespace, object, route, with_metadata};
use crate::plant::{plant, plant_loop};
use crate::support::{assert_has, assert_lacks};

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn drafts_the_grants_that_the_cluster_uses() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().display();
    let init = run(&format!("init {path} --cluster {}", INVENTORY.auditor)).exits(0);
    assert_has(
        &init.stdout,
        "shop.example.com is served from payments, shop",
    );
    assert_eq!(
        run(&format!("lint --policy {path} -o json"))
            .exits(0)
            .report()["problems"],
        json!([])
    );

    let text = ["mesh.yaml", "authorities.yaml", "tenants.yaml"]
        .map(|name| fs::read_to_string(folder.path().join(name)).unwrap());
    let documents: Vec<Value> = serde_saphyr::from_multiple(&text.concat()).unwrap();
    let spec = |kind: &str, name: &str| {
        let found = documents
            .iter()
            .find(|it| it["kind"] == kind && it["metadata"]["name"] == name);
        &found.unwrap_or_else(|| panic!("no {kind} {name} in {}", text.concat()))["spec"]
    };
    assert_eq!(
        spec("Mesh", "mesh")["precedence"],
        json!(["platform", "security"])
    );
    assert_eq!(
        spec("Mesh", "mesh")["platform"]["namespaces"][0],
        "flux-system"
    );
    for (kind, name) in [
        ("Authority", "platform"),
        ("Authority", "security"),
        ("Tenant", "shop"),
    ] {
        let account = json!({"kind": "ServiceAccount", "namespace": "flux-system", "name": name});
        assert_eq!(spec(kind, name)["subjects"], json!([account]));
    }
    let payments = spec("Tenant", "payments");
    assert_eq!(payments["hosts"], json!(["pay.example.com"]));
    assert_eq!(payments["gateways"], json!(["istio-system/public"]));
    assert_eq!(payments["egress"], json!(["api.partner.example"]));

    let audit = run(&format!(
        "audit --policy {path} -o json {}",
        INVENTORY.auditor
    ))
    .exits(0)
    .report();
    let hosts = findings(&audit, "isolation/host");
    assert_eq!(hosts.len(), 2, "{hosts:?}");
    hosts
        .iter()
        .for_each(|(_, message)| assert_has(message, "\"shop.example.com\""));
    assert_eq!(
        [
            findings(&audit, "isolation/gateway"),
            findings(&audit, "baseline/egress")
        ],
        [[], []]
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn writes_nothing_from_part_of_a_cluster() {
    let folder = tempfile::tempdir().unwrap();
    run(&format!(
        "init {} --cluster {}",
        folder.path().display(),
        INVENTORY.outsider
    ))
    .exits(2)
    .assert_says("is forbidden");
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn drafts_a_mirrors_backend_and_no_gateway_that_cannot_be_granted() {
    let (cluster, folder) = (inventory::exclusive(), tempfile::tempdir().unwrap());
    let backend = json!({"name": "shadow", "namespace": "payments", "port": 80});
    let rule =
        json!({"filters": [{"type": "RequestMirror", "requestMirror": {"backendRef": backend}}]});
    let mirror = object(
        "gateway.networking.k8s.io/v1",
        "HTTPRoute",
        "shop",
        "mirror",
        json!({"rules": [rule]}),
    );
    plant(
        &cluster,
        [
            mirror,
            merged(
                route("shop", "dotted"),
                json!({"spec": {"gateways": ["a.b/c"]}}),
            ),
        ],
    );
    let path = folder.path().display();
    run(&format!(
        "init {path} --cluster {}",
        cluster.kubeconfig_flag()
    ))
    .exits(0);
    run(&format!("lint --policy {path}")).exits(0);
    assert_has(
        &fs::read_to_string(folder.path().join("tenants.yaml")).unwrap(),
        "payments/shadow",
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn drafts_a_shared_waypoint_the_hosts_of_a_certificate_and_outside_endpoints() {
    let (cluster, folder) = (inventory::exclusive(), tempfile::tempdir().unwrap());
    let labels = json!({"istio.io/use-waypoint": "shared", "istio.io/use-waypoint-namespace": "istio-system"});
    let service = object(
        "v1",
        "Service",
        "shop",
        "behind",
        json!({"ports": [{"port": 80}]}),
    );
    let tls = json!([{"hosts": ["www.shop.example"], "secretName": "tls"}]);
    let spec =
        json!({"ingressClassName": "istio", "rules": [{"host": "shop.example"}], "tls": tls});
    let ingress = object("networking.k8s.io/v1", "Ingress", "shop", "site", spec);
    let slice = json!({
        "apiVersion": "discovery.k8s.io/v1",
        "kind": "EndpointSlice",
        "metadata": {"name": "db", "namespace": "shop"},
        "addressType": "IPv4",
        "endpoints": [
            {"addresses": ["192.0.2.7"]},
            {"addresses": ["10.1.2.3"], "targetRef": {"kind": "Pod", "name": "db-0"}},
        ],
    });
    plant(
        &cluster,
        [
            slice,
            merged(service, json!({"metadata": {"labels": labels}})),
            ingress,
        ],
    );
    let path = folder.path().display();
    run(&format!(
        "init {path} --cluster {}",
        cluster.kubeconfig_flag()
    ))
    .exits(0);
    run(&format!("lint --policy {path}")).exits(0);
    let tenants = fs::read_to_string(folder.path().join("tenants.yaml")).unwrap();
    assert_has(&tenants, r#"waypoints: ["istio-system/shared"]"#);
    assert_has(&tenants, "www.shop.example");
    assert_has(&tenants, r#"egress: ["192.0.2.7/32"]"#);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn asks_about_a_grant_of_the_clouds_metadata_service() {
    let (cluster, folder) = (inventory::exclusive(), tempfile::tempdir().unwrap());
    let spec =
        json!({"hosts": ["cloud.example"], "addresses": ["169.254.169.254"], "resolution": "NONE"});
    let entry = object(
        "networking.istio.io/v1",
        "ServiceEntry",
        "shop",
        "cloud",
        spec,
    );
    plant(&cluster, [entry]);
    let (path, flag) = (folder.path().display(), cluster.kubeconfig_flag());
    let init = run(&format!("init {path} --cluster {flag}")).exits(0);
    assert_has(&init.stdout, "The `egress` of shop has 169.254.169.254");
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn drafts_a_tenant_for_each_label_and_none_for_what_only_the_platform_applies() {
    let (cluster, folder) = (inventory::exclusive(), tempfile::tempdir().unwrap());
    let labelled = |name, team| {
        with_metadata(
            namespace(name),
            json!({"labels": {"toolkit.fluxcd.io/tenant": team}}),
        )
    };
    let serving = |namespace, backend: &str| {
        let http = json!([{"timeout": "5s", "route": [{"destination": {"host": backend}}]}]);
        let spec = json!({"hosts": ["books.example.com"], "gateways": ["istio-system/public"], "http": http});
        merged(route(namespace, "web"), json!({"spec": spec}))
    };
    plant(
        &cluster,
        [
            labelled("books-web", "books"),
            labelled("books-api", "books"),
            labelled("new", "films"),
            namespace("books"),
            namespace("monitoring"),
            namespace("logging"),
            deployment("istio-system", "ingress"),
            deployment("monitoring", "prometheus"),
            deployment("logging", "loki"),
            serving("books-web", "api.books-api.svc.cluster.local"),
            serving("books-api", "prometheus.monitoring.svc.cluster.local"),
        ],
    );
    plant_loop(
        &cluster,
        "fleet",
        &[
            "istio-system_ingress_apps_Deployment",
            "monitoring_prometheus_apps_Deployment",
            "logging_loki_apps_Deployment",
            "_new__Namespace",
            "_books-web__Namespace",
        ],
    );
    plant_loop(
        &cluster,
        "books",
        &[
            "books-web_web_networking.istio.io_VirtualService",
            "books-api_web_networking.istio.io_VirtualService",
        ],
    );
    cluster
        .kubectl(Writer::Admin)
        .run("create clusterrolebinding sre --clusterrole=cluster-admin --group=sre --user=alice")
        .assert_succeeded();
    let path = folder.path().display();
    let init = run(&format!("init {path} {}", cluster.kubeconfig_flag())).exits(0);
    let lint = run(&format!("lint --policy {path} -o json")).exits(0);
    assert_eq!(lint.report()["problems"], json!([]));

    let text = ["mesh.yaml", "authorities.yaml", "tenants.yaml"]
        .map(|name| fs::read_to_string(folder.path().join(name)).unwrap())
        .concat();
    let documents: Vec<Value> = serde_saphyr::from_multiple(&text).unwrap();
    assert_eq!(
        Vec::from_iter(documents.iter().map(|it| &it["metadata"]["name"])),
        [
            "mesh",
            "platform",
            "books",
            "books.namespace",
            "films",
            "payments",
            "shop"
        ]
    );
    assert_eq!(
        documents[0]["spec"]["platform"]["namespaces"],
        json!(["istio-system", "monitoring"])
    );
    let books = &documents[2]["spec"];
    assert_eq!(books["namespaces"], json!(["books-api", "books-web"]));
    assert_eq!(books["subjects"][0]["name"], "books");
    assert_eq!(books["hosts"], json!(["books.example.com"]));
    assert_eq!(books["ownNamespaces"], "shared");
    assert_eq!(books["dependencies"], json!(["monitoring/prometheus"]));

    for question in [
        "Only the platform applies logging, monitoring,",
        r#"cluster admins of Group "sre", Group "system:masters", User "alice"."#,
    ] {
        assert_eq!(init.stdout.matches(question).count(), 1, "{init}");
        assert_lacks(&init.stderr, question);
        assert_lacks(&text, question);
    }
    assert_has(
        &init.stdout,
        &format!("demarc audit --policy {path} --enforce"),
    );
}
