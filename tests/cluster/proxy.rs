//! Commands behind an HTTP proxy.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc;
use std::{fs, thread};

use serde_json::json;

use crate::harness::{Outcome, Writer, demarc};
use crate::inventory::{INVENTORY, POLICY};

/// A name that only the proxy can reach.
const SERVER: &str = "cluster.invalid:6443";

/// Tunnels each CONNECT to `target`, whatever it names, and reports its request line.
fn start_proxy(target: String) -> (String, mpsc::Receiver<String>) {
    let (listener, (sender, requests)) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let head = Vec::from_iter(
                BufReader::new(&client)
                    .lines()
                    .map_while(Result::ok)
                    .take_while(|it| !it.is_empty()),
            );
            sender.send(head[0].clone()).unwrap();
            let server = TcpStream::connect(&target).unwrap();
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
            for [from, to] in [[&client, &server], [&server, &client]] {
                let [mut from, mut to] = [from, to].map(|it| it.try_clone().unwrap());
                thread::spawn(move || io::copy(&mut from, &mut to));
            }
        }
    });
    (url, requests)
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn goes_through_the_proxy_to_all_but_this_machine() {
    let mut config = INVENTORY
        .cluster
        .kubectl(Writer::Admin)
        .run("config view --raw --flatten -o json")
        .json();
    let cluster = &mut config["clusters"][0]["cluster"];
    let (proxy, requests) =
        start_proxy(cluster["server"].as_str().unwrap().replace("https://", ""));
    (cluster["server"], cluster["tls-server-name"]) =
        (json!(format!("https://{SERVER}")), json!("127.0.0.1"));
    let remote = tempfile::NamedTempFile::new().unwrap();
    fs::write(&remote, config.to_string()).unwrap();
    let register = |kubeconfig: &std::path::Path| {
        let mut command = demarc();
        command
            .args([
                "registration",
                "-o",
                "helm-values",
                "--policy",
                POLICY,
                "--kubeconfig",
            ])
            .arg(kubeconfig);
        Outcome::of(
            command
                .env("HTTPS_PROXY", &proxy)
                .env_remove("NO_PROXY")
                .env_remove("no_proxy"),
        )
    };

    register(&INVENTORY.cluster.kubeconfig()).assert_succeeded();
    assert!(requests.try_recv().is_err());
    register(remote.path()).assert_succeeded();
    assert_eq!(
        requests.try_recv().unwrap(),
        format!("CONNECT {SERVER} HTTP/1.1")
    );
}
