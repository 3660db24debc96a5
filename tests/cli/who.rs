use crate::claims::{claim, with_claims};
use crate::{Folder, Run, assert_lacks};

const WHO: &str = "who --policy policy";

const SEARCH: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: search, namespace: shop}
spec: {template: {spec: {containers: [{name: app}, {name: model}]}}}
";

fn folder() -> Folder {
    let model = r#"fields: ["$.spec.template.spec.containers[?@.name=='model'].resources"], onCreate: allow"#;
    let baseline =
        "kinds: [NetworkPolicy.networking.k8s.io], selector: {matchLabels: {baseline: 'true'}}";
    with_claims(&[
        claim(
            "labels",
            "platform",
            "kinds: [Namespace]",
            "labels: ['*'], except: {labels: [team]}, lifecycle: true",
        ),
        claim(
            "pod-security",
            "security",
            "kinds: [Namespace]",
            "labels: ['pod-security.kubernetes.io/*']",
        ),
        claim(
            "models",
            "data",
            "kinds: [Deployment.apps], namespaces: [shop]",
            model,
        ),
        claim("network", "security", baseline, ""),
    ])
}

fn who(words: &str) -> Run {
    folder().run(&format!("{WHO} {words}"))
}

#[test]
fn names_a_fields_owner_its_claim_and_whom_it_outranks() {
    let expected = "\
Namespace shop metadata.labels[pod-security.kubernetes.io/enforce]
  owner: security (#security), by claim pod-security (restores)
    outranks platform, by claim labels (restores)
";
    assert_eq!(
        who("Namespace/shop metadata.labels[pod-security.kubernetes.io/enforce]")
            .exits(0)
            .stdout,
        expected
    );
}

#[test]
fn lists_an_objects_lifecycle_owner_and_its_claims_by_rank() {
    let run = who("Namespace/shop")
        .exits(0)
        .prints("lifecycle: platform (#platform-help), by claim labels");
    let position = |text: &str| run.stdout.find(text).unwrap();
    assert!(
        position("    security, by claim pod-security") < position("    platform, by claim labels")
    );
}

#[test]
fn says_what_nobody_owns() {
    who("Namespace/shop metadata.labels[team]")
        .exits(0)
        .prints("owner: unclaimed. It is in the zone of tenant shop.");
    who("Secret/token -n lab")
        .exits(0)
        .prints("lifecycle: unclaimed. It is left to RBAC.");
    who("Namespace/shop metadata.finalizers")
        .exits(0)
        .prints("owner: nobody.");
}

#[test]
fn answers_for_the_platform_zone_as_for_a_claim() {
    let run = who("Deployment/istiod -n istio-system spec.replicas").exits(0);
    run.prints("owner: platform (#platform-help), by claim zone/platform (denies)");
}

#[test]
fn takes_a_kind_as_kubectl_does() {
    for kind in ["Deployment.apps", "Deployment", "deployments", "deploy"] {
        who(&format!("{kind}/search -n shop"))
            .exits(0)
            .prints("Deployment shop/search\n")
            .prints("by claim models");
    }
}

#[test]
fn takes_a_path_as_a_claim_writes_it() {
    who("Deployment/search -n shop $.spec.template.spec.containers[?@.name=='model'].resources.limits")
        .exits(0)
        .prints("owner: data (#data), by claim models (restores, onCreate: allow)");
}

#[test]
fn settles_a_filter_only_with_the_object() {
    let path = |index: u32| format!("spec.template.spec.containers[{index}].resources");
    who(&format!("Deployment/search -n shop {}", path(1)))
        .exits(0)
        .prints("no claim is sure to cover all of it")
        .prints("perhaps: data, by claim models");
    let folder = folder();
    folder.write("search.yaml", SEARCH);
    folder
        .run(&format!("{WHO} -f search.yaml {}", path(1)))
        .exits(0)
        .prints("owner: data (#data)");
    folder
        .run(&format!("{WHO} -f search.yaml {}", path(0)))
        .exits(0)
        .prints("owner: unclaimed.");
}

#[test]
fn settles_a_selector_only_with_the_object() {
    who("NetworkPolicy/deny -n shop")
        .exits(0)
        .prints("only if its selector on baseline matches; -f tells");
    let policy = |name: &str, label: &str| {
        let metadata = format!("{{name: {name}, labels: {{baseline: '{label}'}}}}");
        format!(
            "---\n{{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {metadata}}}\n"
        )
    };
    let run = folder()
        .pipe(
            &format!("{WHO} -n shop -f -"),
            policy("deny", "true") + &policy("own", "false"),
        )
        .exits(0)
        .prints(
            "NetworkPolicy shop/deny\n  lifecycle: security (#security), by claim network (denies)",
        )
        .prints("NetworkPolicy shop/own\n  lifecycle: unclaimed.");
    assert_lacks(&run.stdout, "only if");
}

#[test]
fn rejects_what_it_cannot_read_and_says_what_to_write() {
    for (words, advice) in [
        ("Deployment", "expected KIND/NAME"),
        ("Deploymnet/search", "Did you mean `Deployment`?"),
        ("Gateway/public", "Gateway.networking.istio.io"),
        ("Namespace/shop spec.http[0", "cannot read the path"),
        (
            "Namespace/shop metadata.labels.a.example/b",
            "a key with dots goes in brackets",
        ),
        ("-f absent.yaml", "absent.yaml"),
        ("-f absent.yaml Namespace/shop spec", "but not both"),
    ] {
        assert_eq!(who(words).exits(2).complains(advice).stdout, "");
    }
}

#[test]
fn says_when_the_mesh_does_not_enforce_claims() {
    let folder = folder();
    let mesh = std::fs::read_to_string(folder.path("policy/mesh.yaml")).unwrap();
    folder.write(
        "policy/mesh.yaml",
        mesh.replace("rules: {", "rules: {ownership/field: {mode: off}, "),
    );
    let who = |words: &str| {
        folder
            .run(&format!("{WHO} Namespace/shop {words}"))
            .exits(0)
    };
    who("metadata.labels[a]").prints("by claim labels (restores, mode: off)");
    who("").prints("by claim labels (denies)");
}
