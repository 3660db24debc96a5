//! Reviews that are costly for their size: each awkward value, in each place that a part of the engine reads.

use serde_json::{Value, json};

/// JSON of about this many bytes. Two with a different digit differ in every value.
type Payload = fn(usize, u8) -> String;

fn repeated(size: usize, item: impl Fn(usize) -> String) -> String {
    let mut text = item(0);
    for number in 1.. {
        if text.len() >= size {
            break;
        }
        text += &format!(",{}", item(number));
    }
    text
}

fn list(size: usize, item: impl Fn(usize) -> String) -> String {
    format!("[{}]", repeated(size, item))
}

fn nested(depth: usize, inner: &str) -> String {
    format!("{}{inner}{}", r#"{"f:":"#.repeat(depth), "}".repeat(depth))
}

const PAYLOADS: [(&str, Payload); 16] = [
    ("digits", |size, digit| list(size, |_| digit.to_string())),
    ("digits below a long key", |size, digit| {
        format!(
            r#"{{"{}":{}}}"#,
            "k".repeat(size / 2),
            list(size / 2, |_| digit.to_string())
        )
    }),
    ("digits at depth", |size, digit| {
        nested(110, &list(size, |_| digit.to_string()))
    }),
    ("chains of maps", |size, digit| {
        list(size, |_| nested(100, &digit.to_string()))
    }),
    ("keys above chains", |size, _| {
        format!(
            "{{{}}}",
            repeated(size, |key| format!(r#""f:{key}":{}"#, nested(100, "{}")))
        )
    }),
    ("empty maps", |size, _| list(size, |_| "{}".to_owned())),
    ("keys", |size, digit| {
        format!(
            "{{{}}}",
            repeated(size, |key| format!(r#""{key}":"{digit}""#))
        )
    }),
    ("Istio's keys", |size, digit| {
        format!(
            "{{{}}}",
            repeated(size, |key| format!(r#""sidecar.istio.io/{key}":"{digit}""#))
        )
    }),
    ("names", |size, digit| {
        list(size, |name| format!(r#""{name}.{digit}""#))
    }),
    ("named entries", |size, digit| {
        list(size, |name| format!(r#"{{"name":"{name}","a":{digit}}}"#))
    }),
    ("routes", |size, digit| {
        list(size, |_| format!(r#"{{"route":[{{"weight":{digit}}}]}}"#))
    }),
    ("regexes", |size, digit| {
        list(size, |_| {
            format!(r#"{{"uri":{{"regex":"(\\pL{{9}}){{9{digit}}}"}}}}"#)
        })
    }),
    ("one regex", |size, digit| {
        format!(r#"[{{"uri":{{"regex":"{}{digit}"}}}}]"#, "(".repeat(size))
    }),
    ("control characters", |size, digit| {
        format!(r#""{}{digit}""#, r"\u0001".repeat(size / 6))
    }),
    ("small maps", |size, digit| {
        list(size, |_| format!(r#"{{"a":{{"a":{digit}}}}}"#))
    }),
    ("commas in a string", |size, digit| {
        format!(r#""{}{digit}""#, "{,[".repeat(size / 3))
    }),
];

const HERE: &str = "HERE";

/// An object of each kind with `HERE` in it.
fn places() -> Vec<(&'static str, Value)> {
    let object = |api_version: &str, kind: &str, spec: Value| json!({"apiVersion": api_version, "kind": kind, "metadata": {"namespace": "shop", "name": "web"}, "spec": spec});
    let istio = |kind: &str, spec: Value| object("networking.istio.io/v1", kind, spec);
    let pod = |template: Value| object("apps/v1", "Deployment", json!({"template": template}));
    // The platform's loop has declared the spec, and the writer's loop applies it too.
    let shared = |fields: Value, spec: Value| {
        let mut widget = object("example.com/v1", "Widget", spec);
        let fields = json!({"f:metadata": {"f:labels": {"f:kustomize.toolkit.fluxcd.io/name": {}}}, "f:spec": fields});
        let record = json!([{"team": "platform", "loop": "Kustomization a/b"}]).to_string();
        widget["metadata"]["managedFields"] =
            json!([{"manager": "kustomize-controller", "operation": "Apply", "fieldsV1": fields}]);
        widget["metadata"]["annotations"] = json!({"demarc.dev/declared": record});
        widget
    };
    vec![
        (
            "a refused EnvoyFilter",
            istio("EnvoyFilter", json!({"configPatches": HERE})),
        ),
        (
            "a claimed field",
            shared(json!({"f:claimed": {}}), json!({"claimed": HERE})),
        ),
        (
            "a disputed field",
            shared(json!({"f:free": {}}), json!({"free": HERE})),
        ),
        (
            "managedFields",
            shared(
                json!({"f:free": HERE}),
                json!({"free": "DIGIT", "claimed": "DIGIT"}),
            ),
        ),
        (
            "routes",
            istio("VirtualService", json!({"hosts": ["web"], "http": HERE})),
        ),
        (
            "hosts",
            istio(
                "VirtualService",
                json!({"hosts": HERE, "gateways": ["a/b"], "http": [{"route": [{}]}]}),
            ),
        ),
        (
            "matches",
            istio(
                "VirtualService",
                json!({"hosts": ["web"], "http": [{"match": HERE, "route": [{}]}]}),
            ),
        ),
        (
            "headers",
            istio(
                "VirtualService",
                json!({"hosts": ["web"], "http": [{"headers": {"request": {"set": HERE}}}]}),
            ),
        ),
        (
            "subsets",
            istio("DestinationRule", json!({"host": "web", "subsets": HERE})),
        ),
        (
            "a pod's annotations",
            pod(json!({"metadata": {"annotations": HERE}})),
        ),
        ("containers", pod(json!({"spec": {"containers": HERE}}))),
        (
            "what a Rule reads",
            object("example.com/v1", "Gadget", json!({"parts": HERE})),
        ),
    ]
}

/// A review of `new`, and with `old` of an update. They are text, since some nest too deeply for a `Value`.
pub fn review(tenant: &str, object: &Value, old: Option<&str>, new: &str) -> Vec<u8> {
    let (group, _) = object["apiVersion"]
        .as_str()
        .and_then(|it| it.split_once('/'))
        .unwrap_or_default();
    let request = json!({
        "uid": "1",
        "kind": {"group": group, "kind": object["kind"]},
        "name": "web",
        "namespace": tenant,
        "operation": if old.is_some() { "UPDATE" } else { "CREATE" },
        "userInfo": {"username": format!("system:serviceaccount:{tenant}:flux")},
        "options": {"fieldManager": "kustomize-controller"},
    });
    let head = request.to_string();
    let request = format!(
        r#"{},"object":{new},"oldObject":{}}}"#,
        &head[..head.len() - 1],
        old.unwrap_or("null")
    );
    format!(
        r#"{{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{request}}}"#
    )
    .into_bytes()
}

/// A Deployment whose proxy has this configuration.
pub fn proxy_config(yaml: &str) -> Vec<u8> {
    let template = json!({"metadata": {"annotations": {"proxy.istio.io/config": yaml}}});
    let object = json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": {"template": template}});
    review("shop", &object, None, &object.to_string())
}

/// Each alias stands for nine times the one before.
pub fn nested_aliases() -> String {
    let level = |n: usize| {
        format!(
            "k{n}: &a{n} [{}]\n",
            vec![format!("*a{}", n - 1); 9].join(",")
        )
    };
    "k0: &a0 [x,x,x,x,x,x,x,x,x]\n".to_owned() + &String::from_iter((1..8).map(level))
}

/// Entries of a map or list that `managedFields` names one by one: what they are, the brackets, an entry, and its fields.
type Declared = (
    &'static str,
    &'static str,
    fn(usize, u8) -> String,
    fn(usize) -> String,
);

const DECLARED: [Declared; 4] = [
    (
        "keys",
        "{}",
        |key, digit| format!(r#""{key}":{digit}"#),
        |key| format!(r#""f:{key}":{{}}"#),
    ),
    (
        "members of a set",
        "[]",
        |member, digit| (2 * member + digit as usize).to_string(),
        |member| format!(r#""v:{member}":{{}}"#),
    ),
    (
        "named entries",
        "[]",
        |name, digit| format!(r#"{{"name":"{name}","a":{digit}}}"#),
        |name| format!(r#""k:{{\"name\":\"{name}\"}}":{{".":{{}},"f:a":{{}}}}"#),
    ),
    (
        "digits, of which one is named",
        "[]",
        |_, digit| digit.to_string(),
        |_| r#""v:1":{}"#.to_owned(),
    ),
];

/// A Deployment with these `args`, and these fields below them. The platform's loop has applied version 1, and the
/// tenant's any other.
fn deployment(tenant: &str, digit: u8, args: &str, fields: &str) -> String {
    let (home, of_loop) = if digit == 1 {
        ("a", "b")
    } else {
        (tenant, "apps")
    };
    let labels = json!({"kustomize.toolkit.fluxcd.io/namespace": home, "kustomize.toolkit.fluxcd.io/name": of_loop});
    let marks = json!({"f:kustomize.toolkit.fluxcd.io/namespace": {}, "f:kustomize.toolkit.fluxcd.io/name": {}});
    let container = json!({r#"k:{"name":"app"}"#: {".": {}, "f:name": {}, "f:args": "FIELDS"}});
    let declared = json!({"f:metadata": {"f:labels": marks}, "f:spec": {"f:template": {"f:spec": {"f:containers": container}}}});
    let record = json!([{"team": "platform", "loop": "Kustomization a/b"}]).to_string();
    json!({
                "apiVersion": "apps/v1",
                "kind": "Deployment",
                "metadata": {
                    "name": "web",
                    "labels": labels,
                    "annotations": {"demarc.dev/declared": record},
                    "managedFields": [{"manager": "kustomize-controller", "operation": "Apply", "fieldsV1": declared}],
                },
                "spec": {"template": {"spec": {"containers": [{"name": "app", "args": HERE}]}}},
            })
            .to_string()
            .replace(r#""FIELDS""#, &format!("{{{fields}}}"))
            .replace(&format!("\"{HERE}\""), args)
}

/// A tenant's apply that changes all of this many `args`, with this many maps in its `managedFields`.
pub fn long_args(tenant: &str, args: usize, maps: usize) -> Vec<u8> {
    let fields =
        Vec::from_iter((0..maps / 100).map(|key| format!(r#""f:{key}":{}"#, nested(100, "{}"))))
            .join(",");
    let [old, new] = [1, 2].map(|digit| {
        let args = format!("[{}]", vec![format!(r#""{digit}""#); args].join(","));
        deployment(tenant, digit, &args, &fields)
    });
    let kind = json!({"apiVersion": "apps/v1", "kind": "Deployment"});
    review(tenant, &kind, Some(&old), &new)
}

/// The applies of a tenant's loop to a Deployment whose `args` the platform's loop declares too.
fn contested(tenant: &str, size: usize) -> Vec<(String, Vec<u8>)> {
    let mut all = Vec::new();
    for (name, brackets, entry, field) in DECLARED {
        let version = |size: usize, digit: u8| {
            let (mut entries, mut fields) = (Vec::new(), std::collections::BTreeSet::new());
            let mut length = 0;
            while length < size {
                let (entry, field) = (entry(entries.len(), digit), field(entries.len()));
                length += entry.len() + 1;
                entries.push(entry);
                if fields.insert(field.clone()) {
                    length += field.len() + 1;
                }
            }
            let args = format!("{}{}{}", &brackets[..1], entries.join(","), &brackets[1..]);
            let fields = Vec::from_iter(fields).join(",");
            deployment(tenant, digit, &args, &fields)
        };
        let kind = json!({"apiVersion": "apps/v1", "kind": "Deployment"});
        for (write, old, new) in [
            ("added", 8, size),
            ("changed", size / 2, size / 2),
            ("removed", size, 8),
        ] {
            all.push((
                format!("{name} in contested args, {write}"),
                review(tenant, &kind, Some(&version(old, 1)), &version(new, 2)),
            ));
        }
    }
    all
}

/// More than any review has beside its payload.
pub const ENVELOPE: usize = 4096;

/// The review of one payload in one place, of at most `size` bytes.
pub fn named(name: &str, size: usize) -> Vec<u8> {
    placed(size - ENVELOPE, |wanted| name.starts_with(wanted))
        .into_iter()
        .find_map(|(own, review)| (own == name).then_some(review))
        .expect(name)
}

/// Each write of the wanted payloads and places.
fn placed(size: usize, is_wanted: impl Fn(&str) -> bool) -> Vec<(String, Vec<u8>)> {
    let mut all = Vec::new();
    for (place, object) in places() {
        for (name, payload) in PAYLOADS {
            let name = format!("{name} in {place}");
            if !is_wanted(&name) {
                continue;
            }
            let filled = |json: &str, digit: u8| {
                object
                    .to_string()
                    .replace(&format!("\"{HERE}\""), json)
                    .replace("\"DIGIT\"", &digit.to_string())
            };
            let (large, small) = (filled(&payload(size, 1), 1), filled("null", 2));
            let halves = [1, 2].map(|digit| filled(&payload(size / 2, digit), digit));
            for (write, old, new) in [
                ("created", None, &large),
                ("added", Some(&small), &large),
                ("changed", Some(&halves[0]), &halves[1]),
                ("removed", Some(&large), &small),
            ] {
                all.push((
                    format!("{name}, {write}"),
                    review("shop", &object, old.map(String::as_str), new),
                ));
            }
        }
    }
    all
}

/// Each shape's name, and its review of at most `size` bytes.
pub fn all(size: usize) -> Vec<(String, Vec<u8>)> {
    let size = size - ENVELOPE;
    let mut all = placed(size, |_| true);
    all.extend(contested("shop", size));
    let wide = "x,".repeat(size / 2 - 100);
    for (name, yaml) in [
        ("nested aliases", nested_aliases()),
        (
            "small maps",
            format!("a: [{}]", "{a: {a: 1}},".repeat((size / 13).min(3300))),
        ),
        ("a long list", format!("a: [{wide}]")),
        (
            "repeated aliases",
            format!("a: &a [{wide}]\nb: &b [*a,*a]\nc: &c [*b,*b]\nd: [*c,*c]"),
        ),
        (
            "a repeated long text",
            format!("a: &a {wide}\nb: &b [*a,*a]\nc: &c [*b,*b]\nd: [*c,*c]"),
        ),
        (
            "nested anchors",
            format!("a: {}{wide}{}", "&a [".repeat(14), "]".repeat(14)),
        ),
    ] {
        all.push((
            format!("{name} in a proxy's configuration"),
            proxy_config(&yaml),
        ));
    }
    all
}
