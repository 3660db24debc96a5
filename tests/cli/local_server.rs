//! A server on a test's own folder, which the test calls as the API server would.

use std::cell::Cell;
use std::fs;
use std::ops::Deref;

use serde_json::Value;

use crate::Folder;
use crate::support::http::exchange;
use crate::support::{Server, eventually, tls};

pub struct LocalServer {
    server: Server,
    /// Its `tls.crt` is what the client trusts.
    pub folder: Folder,
    lines_read: Cell<usize>,
}

impl LocalServer {
    pub fn new() -> Self {
        Self::start(Folder::new(), "--dev-cert-out tls.crt")
    }

    pub fn start(folder: Folder, flags: &str) -> Self {
        let server = Server::start(
            Server::command(&format!("--policy policy {flags}")).current_dir(folder.path(".")),
        );
        let local = Self {
            server,
            folder,
            lines_read: Cell::new(0),
        };
        local.next_logged("serving");
        local
    }

    /// Waits for the next line of the log.
    pub fn next_line(&self) -> Value {
        let index = self.lines_read.replace(self.lines_read.get() + 1);
        eventually("there is another line in the log", || {
            self.log().len() > index
        });
        self.log().swap_remove(index)
    }

    /// Passes over the log up to the next line with this message.
    pub fn next_logged(&self, message: &str) -> Value {
        std::iter::repeat_with(|| self.next_line())
            .find(|line| line["message"] == message)
            .unwrap()
    }

    /// Replaces a file in one step, so that the server never reads half of it.
    pub fn replace(&self, name: &str, content: impl AsRef<[u8]>) {
        self.folder.write("next", content);
        fs::rename(self.folder.path("next"), self.folder.path(name)).unwrap();
    }

    pub fn trusted_pem(&self) -> String {
        fs::read_to_string(self.folder.path("tls.crt")).unwrap()
    }

    pub fn tls(&self, protocol: &str) -> tls::Stream {
        let mut client = tls::client(&self.trusted_pem(), None);
        client.alpn_protocols = vec![protocol.into()];
        tls::connect(client, self.connect())
    }

    pub fn post(&self, path: &str, body: &[u8]) -> (u16, String) {
        exchange(&mut self.tls("http/1.1"), "POST", path, body)
    }

    /// The `response` of the answer.
    pub fn ask(&self, path: &str, review: &Value) -> Value {
        let (status, body) = self.post(path, review.to_string().as_bytes());
        assert_eq!(status, 200, "{body}");
        let answer: Value = serde_json::from_str(&body).unwrap();
        assert_eq!(
            [&answer["apiVersion"], &answer["kind"]],
            ["admission.k8s.io/v1", "AdmissionReview"]
        );
        assert_eq!(answer["response"]["uid"], review["request"]["uid"]);
        answer["response"].clone()
    }

    #[track_caller]
    pub fn assert_exits_cleanly(mut self) {
        assert_eq!(self.server.process.wait_for_exit().code(), Some(0));
    }
}

impl Deref for LocalServer {
    type Target = Server;

    fn deref(&self) -> &Server {
        &self.server
    }
}
