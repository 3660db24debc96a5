//! What the suites that run the binary share. Each includes this as a public module, since each uses only a part.

pub mod browser;
pub mod http;
pub mod page_model;
mod process;
pub mod recorded;
mod server;
pub mod tls;

use std::ffi::OsString;
use std::path::Path;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

pub use process::Process;
pub use server::Server;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The limit of every wait. It only keeps a broken server from hanging the tests, so it allows for a busy machine.
pub const TIMEOUT: Duration = Duration::from_secs(180);

/// The binary just built, unless `DEMARC` names another.
pub fn binary() -> OsString {
    env::var_os("DEMARC").unwrap_or(env!("CARGO_BIN_EXE_demarc").into())
}

/// A file of the repository.
pub fn committed(path: &str) -> String {
    fs::read_to_string(Path::new(ROOT).join(path)).unwrap()
}

/// Polls until `holds` does. The pause grows, since some polls start a program and would crowd out what they wait for.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < TIMEOUT, "timed out waiting until {what}");
        thread::sleep(
            (start.elapsed() / 10).clamp(Duration::from_millis(10), Duration::from_millis(500)),
        );
    }
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

#[track_caller]
pub fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "{part:?} is in:\n{text}");
}
