//! The server keeps to its budget while several tenants send the costliest reviews at once.

use std::io::{BufRead, BufReader, Write};
use std::time::Duration;
use std::{fs, thread};

use serde_json::json;

use crate::support::http::exchange;
use crate::support::{Process, ROOT, Server, assert_has, binary, eventually, tls};
use crate::{Folder, shapes};

const MIB: usize = 1 << 20;
const BUDGET: usize = 256 * MIB;
/// The chart's limit. The kernel holds all writable memory to it, whether it is in use or not.
const LIMIT: usize = 512 * MIB;
const TENANTS: [&str; 4] = ["shop", "payments", "search", "mail"];

struct LimitedServer {
    server: Server,
    certificate: String,
}

impl LimitedServer {
    fn start() -> Self {
        let folder = Folder::new();
        let mut command = Process::command("sh");
        command
            .args([
                "-c",
                &format!("ulimit -d {} && exec \"$@\"", LIMIT >> 10),
                "sh",
            ])
            .arg(binary())
            .args([
                "serve",
                "--listen=127.0.0.1:0",
                "--admin-listen=127.0.0.1:0",
            ])
            .arg(format!("--policy={ROOT}/tests/cost/policy"))
            .arg("--dev-cert-out")
            .arg(folder.path("tls.crt"))
            // The allocator would make 1 GiB writable at once, and not as it needs it.
            .env("MIMALLOC_ARENA_EAGER_COMMIT", "0")
            .env("TOKIO_WORKER_THREADS", "8");
        Self {
            server: Server::start(&mut command),
            certificate: fs::read_to_string(folder.path("tls.crt")).unwrap(),
        }
    }

    #[track_caller]
    fn connect(&self) -> tls::Stream {
        let socket = crate::support::http::connect(&self.server.listen)
            .unwrap_or_else(|_| panic!("it has died:\n{}", self.server.process.stderr()));
        tls::connect(tls::client(&self.certificate, None), socket)
    }

    /// Whether the review is answered. A busy server may refuse it, and close before it is all sent.
    fn answers(&self, path: &str, review: &[u8]) -> bool {
        let (mut stream, mut status) = (self.connect(), String::new());
        let head = format!(
            "POST {path} HTTP/1.1\r\ncontent-length: {}\r\n\r\n",
            review.len()
        );
        let _ = stream
            .write_all(head.as_bytes())
            .and_then(|()| stream.write_all(review))
            .and_then(|()| BufReader::new(stream).read_line(&mut status));
        let status = status.split(' ').nth(1);
        assert!(
            matches!(status, Some("200" | "408" | "503") | None),
            "{status:?}"
        );
        status == Some("200")
    }

    /// The most that has ever been resident.
    fn peak(&self) -> usize {
        let status =
            fs::read_to_string(format!("/proc/{}/status", self.server.process.id())).unwrap();
        let line = status
            .lines()
            .find(|line| line.starts_with("VmHWM:"))
            .unwrap();
        line.split_whitespace()
            .nth(1)
            .unwrap()
            .parse::<usize>()
            .unwrap()
            << 10
    }
}

/// A tenant's flood. Each takes much memory for the time that it takes.
fn flood(tenant: &str) -> Vec<(&'static str, Vec<u8>)> {
    let update = |kind: &str, key: &str, old: &str, new: &str| {
        let object = json!({"apiVersion": "example.com/v1", "kind": kind, "metadata": {"name": "web"}, "spec": {key: "HERE"}});
        let [old, new] = [old, new].map(|json| object.to_string().replace("\"HERE\"", json));
        shapes::review(tenant, &object, Some(&old), &new)
    };
    let digits = format!("[{}0]", "0,".repeat(240_000));
    let text = format!("\"{}\"", "x".repeat(6 * MIB));
    vec![
        ("/validate", update("Gadget", "parts", &digits, &digits)),
        ("/mutate", update("Widget", "claimed", &text, "1")),
        ("/mutate", shapes::long_args(tenant, 240_000, 39_000)),
    ]
}

#[test]
fn several_tenants_floods_stay_within_the_budget_under_the_charts_limit() {
    let server = LimitedServer::start();
    let floods = Vec::from_iter(TENANTS.into_iter().flat_map(flood));
    let route = json!({"timeout": "5s", "route": [{"destination": {"host": "web"}}]});
    let object = json!({"apiVersion": "networking.istio.io/v1", "kind": "VirtualService", "metadata": {"name": "web"}, "spec": {"hosts": ["web"], "http": [route]}});
    let small = shapes::review("payments", &object, None, &object.to_string());

    thread::scope(|scope| {
        let writers = Vec::from_iter(floods.iter().map(|(path, review)| {
            scope.spawn(|| {
                eventually("a large review is answered", || {
                    server.answers(path, review)
                });
            })
        }));
        let mut stream = server.connect();
        while writers.iter().any(|writer| !writer.is_finished()) {
            let (status, answer) = exchange(&mut stream, "POST", "/validate", &small);
            assert_eq!(status, 200, "{answer}");
            assert_has(&answer, r#""allowed":true"#);
            thread::sleep(Duration::from_millis(100));
        }
    });

    let peak = server.peak();
    println!("peak: {} MiB", peak / MIB);
    assert!(peak <= BUDGET, "it took {} MiB", peak / MIB);
    assert_eq!(server.server.get("/readyz").0, 200);
}
