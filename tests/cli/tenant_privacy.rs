//! Output for one tenant holds nothing of another team's. Whatever belongs to another team here has `zz` in its name.

use serde_json::{Value, json};

use crate::support::page_model::ask_page;
use crate::{Folder, assert_has, assert_lacks, items};

pub const MAP: &str = "map --policy policy --repo platform=zzplatform --repo shop=shop --repo zzbank=zzbank --repo tracing=zztracing";

const TEAMS: &str = "
- {kind: Authority, metadata: {name: platform}, spec: {contact: '#platform-help', subjects: [{kind: Group, name: ops}]}}
- kind: Tenant
  metadata: {name: shop}
  spec:
    namespaces: [shop]
    hosts: [shop.example.com, '*.shop.example.com', {host: api.example.com, paths: [/shop]}]
    gateways: [istio-ingress/public]
- kind: Tenant
  metadata: {name: zzbank}
  spec:
    contact: '#zzcontact'
    repository: git.example.com/zzrepository
    namespaces: [zzvault, vault]
    hosts: [zzhost.example.com, zzbelow.shop.example.com, {host: api.example.com, paths: [/p/zzpath]}]
    gateways: [istio-ingress/public, istio-ingress/zzgateway]
- {kind: Tenant, metadata: {name: tracing}, spec: {contact: '#tracing', namespaces: [zztraces]}}
- kind: Claim
  metadata: {name: sampling}
  spec: {authority: tracing, match: {kinds: [ConfigMap], namespaces: [shop, zzvault]}, fields: [$.data.sampling]}
- kind: Claim
  metadata: {name: tiers}
  spec: {authority: platform, match: {kinds: [Namespace], names: [shop, zzvault, zzunassigned]}, labels: [tier]}
- kind: Claim
  metadata: {name: zzclaim}
  spec: {authority: platform, match: {kinds: [Deployment.apps], namespaces: [vault]}, fields: [$.spec], lifecycle: true}
- kind: Exception
  metadata: {name: streams}
  spec: {rules: [route/timeout], match: {namespaces: [shop], names: [stream]}, reason: Long polls.}
- kind: Exception
  metadata: {name: zzbank-and-others}
  spec: {rules: [route/retries], match: {namespaces: [shop, zzvault], names: [web, zzname]}, reason: zzreason}
- kind: Exception
  metadata: {name: both}
  spec: {rules: [route/weight], authorities: [shop, zzbank], reason: zzreason}
- kind: Rule
  metadata: {name: filled}
  spec:
    match: {kinds: [ConfigMap], namespaces: [shop, zzvault]}
    validations: [{expression: has(object.data), message: Fill it as zzbank does.}]
";

const PLATFORM: &str = "
- {kind: Namespace, metadata: {name: shop, labels: {tier: gold, istio-injection: enabled}}}
- {kind: ConfigMap, metadata: {name: settings, namespace: shop}, data: {pool: zzvalue}}
- {kind: Service, metadata: {name: zzservice, namespace: zzunassigned}}
- {kind: Service, metadata: {name: zzservice, namespace: istio-ingress}}
- {kind: PeerAuthentication, metadata: {name: default, namespace: istio-system}, spec: {mtls: {mode: STRICT}}}
- kind: AuthorizationPolicy
  metadata: {name: callers, namespace: istio-system}
  spec:
    rules:
      - from: [{source: {namespaces: [istio-ingress, zzvault, zzunassigned]}}]
      - {from: [{source: {principals: [cluster.local/ns/vault/sa/zzaccount]}}], to: [{operation: {paths: [/zzadmin]}}]}
- kind: AuthorizationPolicy
  metadata: {name: not-from-zzbank, namespace: istio-system}
  spec: {action: DENY, rules: [{when: [{key: source.namespace, values: [zzvault, partner]}]}]}
- kind: AuthorizationPolicy
  metadata: {name: zzledger, namespace: istio-system}
  spec: {selector: {matchLabels: {app: zzledger}}}
- kind: AuthorizationPolicy
  metadata: {name: zzguard, namespace: istio-ingress}
  spec: {action: DENY, rules: [{to: [{operation: {hosts: [zzhost.example.com], paths: [/zzadmin]}}]}]}
- kind: Deployment
  metadata: {name: ingress, namespace: istio-ingress}
  spec: {template: {metadata: {labels: {istio: ingress}}, spec: {containers: [{name: istio-proxy, image: auto}]}}}
- kind: Gateway
  metadata: {name: public, namespace: istio-ingress}
  spec:
    selector: {istio: ingress}
    servers:
      - {name: zzlistener, port: {number: 80, protocol: HTTP}, hosts: ['*.example.com', zzvault/zzhost.example.com]}
- kind: Gateway
  metadata: {name: zzgateway, namespace: istio-ingress}
  spec: {servers: [{port: {number: 80, protocol: HTTP}, hosts: ['*']}]}
- kind: VirtualService
  metadata: {name: edge, namespace: istio-ingress}
  spec:
    hosts: [api.example.com, zzhost.example.com]
    gateways: [public]
    http:
      - {name: zzroute, match: [{uri: {prefix: /p/zzpath}}], directResponse: {status: 200}}
      - {name: zzroute, match: [{uri: {prefix: /shop/pay}}], route: [{destination: {host: zzapi.vault.svc.cluster.local}}]}
      - {name: paths, match: [{uri: {exact: /shop/to/zzbank/pay}}, {uri: {regex: /shop/zzvault/.*}}], directResponse: {status: 200}}
      - {name: fallback, directResponse: {status: 418}}
";

const SHOP: &str = "
- {kind: Namespace, metadata: {name: shop, labels: {tier: silver, istio-injection: enabled}}}
- {kind: ConfigMap, metadata: {name: settings, namespace: shop}, data: {pool: fifty, sampling: all}}
- {kind: Deployment, metadata: {name: api, namespace: vault}, spec: {replicas: 1, paused: mine}}
- {kind: Deployment, metadata: {name: web, namespace: shop}, spec: {template: {metadata: {labels: {app: web}}}}}
- kind: AuthorizationPolicy
  metadata: {name: web, namespace: shop}
  spec: {selector: {matchLabels: {app: web}}, rules: [{from: [{source: {namespaces: [partner]}}]}]}
- kind: VirtualService
  metadata: {name: wide, namespace: shop}
  spec: {hosts: ['*.shop.example.com'], gateways: [istio-ingress/public], http: [{directResponse: {status: 200}}]}
- kind: VirtualService
  metadata: {name: api, namespace: shop}
  spec:
    hosts: [api.example.com]
    gateways: [istio-ingress/public]
    http: [{match: [{uri: {prefix: /p}}], timeout: 5s, route: [{destination: {host: db.vault.svc.cluster.local}}]}]
";

const BANK: &str = "
- {kind: Deployment, metadata: {name: api, namespace: vault}, spec: {replicas: 2, paused: zzpassword}}
- {kind: ConfigMap, metadata: {name: settings, namespace: shop}, data: {zzkey: zzvalue}}
- {kind: ConfigMap, metadata: {name: zzstray, namespace: shop}}
- kind: VirtualService
  metadata: {name: zzrival, namespace: zzvault}
  spec: {hosts: [shop.example.com], gateways: [istio-ingress/public], http: [{directResponse: {status: 200}}]}
";

/// Gives each entry of a YAML list the `apiVersion` of its kind.
fn documents(list: &str) -> String {
    let mut text = String::new();
    for mut document in serde_saphyr::from_str::<Vec<Value>>(list).unwrap() {
        document["apiVersion"] = json!(match document["kind"].as_str().unwrap() {
            _ if document["spec"]["gatewayClassName"].is_string() => "gateway.networking.k8s.io/v1",
            "Namespace" | "ConfigMap" | "Service" => "v1",
            "Deployment" => "apps/v1",
            "Gateway" | "VirtualService" => "networking.istio.io/v1",
            "HTTPRoute" => "gateway.networking.k8s.io/v1",
            "PeerAuthentication" | "AuthorizationPolicy" => "security.istio.io/v1",
            _ => "demarc.dev/v1",
        });
        text += &format!("---\n{document}\n");
    }
    text
}

pub fn estate() -> Folder {
    let folder = Folder::new();
    folder
        .write("policy/teams.yaml", documents(TEAMS))
        .write("shop/all.yaml", documents(SHOP));
    folder
        .write("zzplatform/zzfile.yaml", documents(PLATFORM))
        .write("zzplatform/zznotes.txt", "");
    folder
        .write("zzbank/zzfile.yaml", documents(BANK))
        .write("zzbank/zzbroken.yaml", "apiVersion: [zzsyntax");
    folder.write("zztracing/zzempty.yaml", "");
    folder
}

/// The script of a page is the same for everyone, and its digest can hold any letters.
fn data(output: &str) -> &str {
    let after_head = output.split_once("<body>").map_or(output, |(_, body)| body);
    after_head.split("<script type=\"module\">").next().unwrap()
}

#[test]
fn no_format_of_the_map_has_anything_of_another_team() {
    let folder = estate();
    for format in ["table", "json", "html"] {
        assert_has(
            &folder.run(&format!("{MAP} -o {format}")).stdout,
            "zzpassword",
        );
        let run = folder
            .run(&format!("{MAP} --tenant shop -o {format}"))
            .exits(1);
        assert_lacks(data(&run.stdout), "zz");
        assert_eq!(run.stderr, "");
    }
}

#[test]
fn the_map_still_has_what_the_tenant_needs() {
    let folder = estate();
    let run = folder.run(&format!("{MAP} --tenant shop -o json"));
    let map = run.json();
    let fields = |object: &str| {
        &items(&map["objects"])
            .iter()
            .find(|it| it["object"] == object)
            .unwrap()["fields"]
    };
    assert_eq!(
        fields("ConfigMap shop/settings")[0]["declared"],
        json!({"platform": "(withheld)", "shop": "fifty"})
    );
    assert_eq!(
        fields("ConfigMap shop/settings")[1]["owner"]["team"],
        "tracing"
    );
    assert_eq!(
        fields("Namespace shop")[1]["declared"],
        json!({"platform": "gold", "shop": "silver"})
    );
    assert_eq!(
        map["inputs"],
        json!([{"team": "shop", "path": "shop", "objects": 7}])
    );
    assert_eq!(map["tenants"][0]["mtls"][0]["mode"], "STRICT");
    assert_eq!(
        map["meshAuthorization"][0]["sources"][0],
        "namespaces istio-ingress, (withheld)"
    );
    let page = folder.run(&format!("{MAP} --tenant shop -o html")).stdout;
    assert_has(&page, r#""pathType":"withheld","path":"/shop/to/""#);
    run.prints("#tracing")
        .prints("belongs to another tenant, and shop writes only in shop")
        .prints("also covers (withheld) of another tenant.")
        .prints("reaches into (withheld) of another tenant.")
        .prints(r#"\"db.vault.svc.cluster.local\" is a service of another tenant."#);
}

#[test]
fn an_authoritys_broken_file_is_reported_without_its_name() {
    let folder = estate();
    folder.write("zzplatform/zzbroken.yaml", "apiVersion: [zzsyntax");
    let run = folder.run(&format!("{MAP} --tenant shop -o json")).exits(2);
    assert_eq!(
        run.json()["errors"],
        json!(["a part of the repository of platform could not be read"])
    );
    assert_lacks(&(run.stdout + &run.stderr), "zz");
}

#[test]
fn the_summary_has_only_the_tenants_part_of_each_document() {
    let run = estate().run("tenant --policy policy shop").exits(0);
    assert_lacks(&run.stdout, "zz");
    run.prints("sampling: tracing (#tracing) owns")
        .prints("of Namespace named shop.")
        .prints("streams: lifts route/timeout on any object named stream in shop. Long polls.")
        .prints("lifts route/retries on any object named (withheld) in shop. It also serves others")
        .prints("on ConfigMap in shop: Fill it");
}

#[test]
fn a_neighbours_manifest_counts_where_an_exception_lets_it_be_stored() {
    let folder = estate();
    let spec = "{rules: [zone/tenant], authorities: [zzbank], match: {names: [zzstray]}, reason: zzreason}";
    folder.write(
        "policy/guest.yaml",
        documents(&format!(
            "- {{kind: Exception, metadata: {{name: guest}}, spec: {spec}}}"
        )),
    );
    let map = folder.run(&format!("{MAP} --tenant shop -o json")).json();
    let entry = items(&map["objects"])
        .iter()
        .find(|it| it["object"] == "ConfigMap shop/zzstray")
        .unwrap();
    assert_eq!(
        entry["declaredBy"],
        json!([{"team": "another tenant", "through": "(withheld)"}])
    );
}

const WITH_GATEWAY_API: &str = "
- kind: Gateway
  metadata: {name: public, namespace: istio-ingress}
  spec:
    gatewayClassName: istio
    listeners: [{name: http, port: 80, protocol: HTTP, allowedRoutes: {namespaces: {from: All}}}]
- kind: HTTPRoute
  metadata: {name: edge, namespace: istio-ingress}
  spec:
    parentRefs: [{name: public}]
    hostnames: [shop.example.com]
    rules:
      - matches: [{path: {type: Exact, value: /pay/to/zzbank}}, {path: {type: PathPrefix, value: /p/zzpath/x}}]
        filters: [{type: RequestRedirect, requestRedirect: {statusCode: 301, scheme: https}}]
      - matches: [{path: {type: PathPrefix, value: /}}, {path: {type: RegularExpression, value: '/pay/[a-z]+/[a-z]+'}}]
        filters: [{type: RequestRedirect, requestRedirect: {statusCode: 302, scheme: https}}]
";

const WITH_DELEGATE: &str = "
- kind: Deployment
  metadata: {name: ingress, namespace: istio-ingress}
  spec: {template: {metadata: {labels: {istio: ingress}}, spec: {containers: [{name: istio-proxy, image: auto}]}}}
- kind: Gateway
  metadata: {name: public, namespace: istio-ingress}
  spec: {selector: {istio: ingress}, servers: [{port: {number: 80, protocol: HTTP}, hosts: ['*.example.com']}]}
- kind: VirtualService
  metadata: {name: edge, namespace: istio-ingress}
  spec:
    hosts: [shop.example.com]
    gateways: [public]
    http: [{match: [{uri: {prefix: /pay}}], delegate: {name: pay}}, {directResponse: {status: 418}}]
- kind: VirtualService
  metadata: {name: pay, namespace: istio-ingress}
  spec: {http: [{match: [{uri: {prefix: /pay/to}}, {uri: {prefix: /pay/zzbank}}], directResponse: {status: 201}}]}
";

#[test]
#[ignore = "needs node: run `make test`"]
fn the_page_cannot_tell_where_a_withheld_path_may_decide() {
    for platform in [WITH_GATEWAY_API, WITH_DELEGATE] {
        let folder = estate();
        folder.write("edge/all.yaml", documents(platform));
        let map = "map --policy policy --repo platform=edge --tenant shop -o html";
        let page = folder.run(map).stdout;
        assert_lacks(data(&page), "zz");
        let requests = ["/pay/to/zzbank", "/cart"]
            .map(|path| json!({"url": format!("http://shop.example.com{path}")}));
        let answers = ask_page(page.as_bytes(), &json!(requests));
        let is_unsure = |it: &Value| it[0]["doubts"].to_string().contains("meets the match");
        assert!(
            is_unsure(&answers[0]) && !is_unsure(&answers[1]),
            "{answers:?}"
        );
    }
}
