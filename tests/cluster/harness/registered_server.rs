//! The server that a cluster's registration points at.

use std::fs;
use std::ops::Deref;
use std::path::{Path, PathBuf};

use super::{Outcome, demarc};
use crate::support::{Server, tls};

/// Keeps its address and certificate over a restart, so that the registration stays valid.
pub struct RegisteredServer {
    pub policy: String,
    pub certificate_pem: String,
    dir: PathBuf,
    address: String,
    server: Option<Server>,
}

impl RegisteredServer {
    pub(super) fn start(policy: &str, dir: &Path) -> Self {
        let identity = tls::self_signed("127.0.0.1");
        fs::write(dir.join("demarc.crt"), identity.cert.pem()).unwrap();
        fs::write(dir.join("demarc.key"), identity.key.serialize_pem()).unwrap();
        let mut registered = Self {
            policy: policy.to_owned(),
            certificate_pem: identity.cert.pem(),
            dir: dir.to_owned(),
            address: "127.0.0.1:0".to_owned(),
            server: None,
        };
        registered.restart("");
        registered
    }

    /// Starts demarc again with these further flags, and waits until it listens.
    pub fn restart(&mut self, flags: &str) {
        self.kill();
        let mut command = Server::command(&format!(
            "--policy {} --listen {} {flags}",
            self.policy, self.address
        ));
        command
            .arg("--tls-cert")
            .arg(self.dir.join("demarc.crt"))
            .arg("--tls-key")
            .arg(self.dir.join("demarc.key"));
        let server = Server::start(&mut command);
        self.address = server.listen.clone();
        self.server = Some(server);
    }

    /// Ends demarc as a crash would, and leaves it registered.
    pub fn kill(&mut self) {
        self.server = None;
    }

    pub fn url(&self) -> String {
        format!("https://{}", self.address)
    }

    /// Runs `demarc registration` for this server.
    pub fn registration(&self, arguments: &[&str]) -> Outcome {
        let mut command = demarc();
        command.args([
            "registration",
            "--policy",
            &self.policy,
            "--url",
            &self.url(),
        ]);
        Outcome::of(
            command
                .arg("--ca-file")
                .arg(self.dir.join("demarc.crt"))
                .args(arguments),
        )
    }
}

impl Deref for RegisteredServer {
    type Target = Server;

    fn deref(&self) -> &Server {
        self.server.as_ref().expect("demarc is down")
    }
}
