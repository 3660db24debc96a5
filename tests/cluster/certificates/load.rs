//! A tenant's writes through the API server, each of which needs an answer from both webhooks.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use super::service::Service;
use crate::harness::Cluster;
use crate::objects::route;
use crate::support::{Process, eventually, http};

const WRITERS: usize = 3;
const WRITES_EACH: usize = 5;

pub struct Load<'a> {
    service: &'a Service,
    /// Starting kubectl for each write would leave demarc idle most of the time.
    _proxy: Process,
    address: String,
    rounds: AtomicUsize,
    is_over: AtomicBool,
}

impl<'a> Load<'a> {
    pub fn new(cluster: &Cluster, service: &'a Service) -> Self {
        let mut command = Process::command("kubectl");
        command.args(["proxy", "--port=0", "--as=system:serviceaccount:shop:flux"]);
        let mut proxy = Process::spawn(command.env("KUBECONFIG", cluster.kubeconfig()));
        let line = proxy.first_line();
        Self {
            service,
            _proxy: proxy,
            address: line.rsplit(' ').next().unwrap().to_owned(),
            rounds: AtomicUsize::new(0),
            is_over: AtomicBool::new(false),
        }
    }

    /// The status and body of a dry run that creates a route with this timeout.
    pub fn write(&self, timeout: &str) -> (u16, String) {
        let mut route = route("shop", "load");
        route["spec"]["http"][0]["timeout"] = timeout.into();
        let path = "/apis/networking.istio.io/v1/namespaces/shop/virtualservices?dryRun=All";
        let _in_flight = self.service.keep_connections();
        http::request(&self.address, "POST", path, &route.to_string()).unwrap()
    }

    /// Runs `events` while writes go on, every round on new connections, and fails if any write does.
    pub fn during(&self, events: impl FnOnce()) {
        struct Stop<'a>(&'a AtomicBool);
        impl Drop for Stop<'_> {
            fn drop(&mut self) {
                self.0.store(true, Ordering::Relaxed);
            }
        }
        thread::scope(|scope| {
            let _stop = Stop(&self.is_over);
            scope.spawn(|| {
                let _stop = Stop(&self.is_over);
                while !self.is_over.load(Ordering::Relaxed) {
                    self.round();
                    self.service.disconnect();
                    self.rounds.fetch_add(1, Ordering::Relaxed);
                }
            });
            self.wait_for_a_round();
            events();
            self.wait_for_a_round();
        });
        println!(
            "{} writes",
            self.rounds.load(Ordering::Relaxed) * (1 + WRITERS * WRITES_EACH)
        );
    }

    /// Waits for two rounds to end, since the one under way began before this call.
    pub fn wait_for_a_round(&self) {
        let start = self.rounds.load(Ordering::Relaxed);
        eventually("a round of writes succeeds", || {
            assert!(!self.is_over.load(Ordering::Relaxed), "a write failed");
            self.rounds.load(Ordering::Relaxed) >= start + 2
        });
    }

    fn round(&self) {
        let write = || {
            let (status, body) = self.write("5s");
            assert_eq!(status, 201, "{body}");
        };
        // One write dials first. Several at once would each dial, and if `disconnect` closes a spare
        // HTTP/2 connection that was never used, the API server's client fails the next call with it.
        write();
        let writer = || {
            for _ in 0..WRITES_EACH {
                thread::sleep(Duration::from_millis(30));
                write();
            }
        };
        thread::scope(|scope| (0..WRITERS).for_each(|_| drop(scope.spawn(writer))));
    }
}
