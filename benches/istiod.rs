//! A replica of istiod's debug server on loopback, after `pilot/pkg/xds/debug.go` of Istio 1.32. The tests use it too.

use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;

use serde_json::{Value, json};

/// The legacy field's prefix, and the type.
const TYPES: [(&str, &str); 4] = [
    ("cluster", "envoy.config.cluster.v3.Cluster"),
    ("listener", "envoy.config.listener.v3.Listener"),
    ("route", "envoy.config.route.v3.RouteConfiguration"),
    ("endpoint", "envoy.config.endpoint.v3.ClusterLoadAssignment"),
];

pub struct Istiod {
    pub address: SocketAddr,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
pub struct State {
    pub configz: String,
    pub syncz: String,
    /// The real one asks this of every client that is not on its loopback.
    pub token: Option<&'static str>,
    /// It accepts, and says nothing.
    pub is_hung: bool,
    /// How often its proxies were asked for.
    pub asked: usize,
}

impl Istiod {
    pub fn start(objects: &[Value], proxies: &[Value]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let istiod = Self {
            address: listener.local_addr().unwrap(),
            state: Arc::default(),
        };
        istiod.hold(objects);
        istiod.connect(proxies);
        let state = istiod.state.clone();
        thread::spawn(move || {
            for (stream, state) in listener.incoming().flatten().zip(std::iter::repeat(state)) {
                thread::spawn(move || answer(stream, &state));
            }
        });
        istiod
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn flag(&self) -> String {
        format!("--istiod=http://{}", self.address)
    }

    /// Its store becomes these objects of the cluster, and one that it has generated from an HTTPRoute.
    pub fn hold(&self, objects: &[Value]) {
        let config = |object: &Value| {
            let kept = [
                "name",
                "namespace",
                "uid",
                "resourceVersion",
                "generation",
                "creationTimestamp",
                "labels",
                "annotations",
            ];
            let metadata: Value = kept
                .iter()
                .filter_map(|key| Some((*key, object["metadata"].get(key)?.clone())))
                .collect();
            json!({"kind": object["kind"], "apiVersion": object["apiVersion"], "metadata": metadata, "spec": object["spec"]})
        };
        let generated = objects.first().map(|first| {
            let annotations = json!({"internal.istio.io/route-semantics": "gateway"});
            let metadata = json!({"name": "web~0~gateway", "namespace": first["metadata"]["namespace"], "creationTimestamp": null, "annotations": annotations});
            json!({"kind": "VirtualService", "apiVersion": "networking.istio.io/v1", "metadata": metadata, "spec": {}})
        });
        self.state().configz =
            Value::from_iter(objects.iter().map(config).chain(generated)).to_string();
    }

    pub fn connect(&self, proxies: &[Value]) {
        self.state().syncz = json!(proxies).to_string();
    }
}

fn answer(mut stream: TcpStream, state: &Mutex<State>) -> std::io::Result<()> {
    let mut lines = BufReader::new(stream.try_clone()?)
        .lines()
        .map_while(Result::ok);
    let head: Vec<String> = lines.by_ref().take_while(|line| !line.is_empty()).collect();
    let mut state = state.lock().unwrap();
    let has = |token: &str| {
        head.iter()
            .any(|line| line.eq_ignore_ascii_case(&format!("authorization: Bearer {token}")))
    };
    let (status, body) = match head.first().and_then(|line| line.split(' ').nth(1)) {
        _ if state.is_hung => {
            drop(state);
            lines.for_each(drop);
            return Ok(());
        }
        _ if !state.token.is_none_or(has) => ("401 Unauthorized", String::new()),
        Some("/debug/configz") => ("200 OK", state.configz.clone()),
        Some("/debug/syncz") => {
            state.asked += 1;
            ("200 OK", state.syncz.clone())
        }
        _ => ("404 Not Found", "404 page not found\n".to_owned()),
    };
    drop(state);
    write!(
        stream,
        "HTTP/1.1 {status}\r\nContent-Type: application/json\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{body}",
        body.len()
    )
}

/// A sidecar that has acknowledged all. `listener` is merged into the state of its listeners.
pub fn proxy(id: &str, listener: Value) -> Value {
    let mut status = json!({"cluster_id": "Kubernetes", "proxy": id, "proxy_type": "sidecar", "istio_version": "1.32.0"});
    // A type that is watched, and for which nothing has had to be sent.
    status["resources"]["type.googleapis.com/envoy.config.core.v3.TypedExtensionConfig"] =
        json!({"sentTime": "0001-01-01T00:00:00Z"});
    for (number, (legacy, name)) in TYPES.into_iter().enumerate() {
        let nonce = format!(
            "2026-01-0{}T10:00:00Z/12c0ffee00-0000-4000-8000-00000000000{number}",
            number + 1
        );
        let mut resource =
            json!({"sent": nonce, "acked": nonce, "sentTime": "2026-01-01T10:00:00.123456789Z"});
        if legacy == "listener" {
            json_patch::merge(&mut resource, &listener);
        }
        for side in ["sent", "acked"]
            .into_iter()
            .filter(|side| resource.get(side).is_some())
        {
            status[format!("{legacy}_{side}")] = resource[side].clone();
        }
        status["resources"][format!("type.googleapis.com/{name}")] = resource;
    }
    status
}
