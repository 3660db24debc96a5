//! Child processes that cannot outlive the tests.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::FileExt;
use std::process::{Child, Command, ExitStatus, Stdio};

use super::{ROOT, eventually};

/// Becomes the program, and leaves a watcher that sends it a signal when stdin closes. `Drop` alone
/// would not do: it never runs for a process shared in a static, nor when the tests are killed.
const TETHER: &str = r#"
signal=$1; shift
exec 3<&0
{ read -r _ <&3; kill -s "$signal" $$; } >/dev/null 2>&1 &
exec "$@" </dev/null 3<&-
"#;

pub struct Process {
    child: Child,
    /// A file with no name, so that nothing is left to remove.
    stderr: File,
}

impl Process {
    /// A command to complete and hand to [`Self::spawn`]. Dropping the process kills it, as a crash would.
    pub fn command(program: impl AsRef<OsStr>) -> Command {
        Self::command_ended_by("KILL", program)
    }

    /// The same, for a program that has to clean up after itself.
    pub fn command_ended_by(signal: &str, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new("/bin/sh");
        command
            .args(["-c", TETHER, "sh", signal])
            .arg(program)
            .current_dir(ROOT);
        command
    }

    pub fn spawn(command: &mut Command) -> Self {
        let stderr = tempfile::tempfile().unwrap();
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(stderr.try_clone().unwrap());
        Self {
            child: command.spawn().expect("cannot run sh"),
            stderr,
        }
    }

    /// Waits for the first line on stdout.
    #[track_caller]
    pub fn first_line(&mut self) -> String {
        let line = BufReader::new(self.child.stdout.as_mut().unwrap())
            .lines()
            .next();
        line.unwrap_or_else(|| panic!("it exited:\n{}", self.stderr()))
            .unwrap()
    }

    /// The complete lines on stderr so far.
    pub fn stderr(&self) -> String {
        let mut bytes = vec![0; self.stderr.metadata().unwrap().len() as usize];
        self.stderr.read_exact_at(&mut bytes, 0).unwrap();
        bytes.truncate(
            bytes
                .iter()
                .rposition(|byte| *byte == b'\n')
                .map_or(0, |end| end + 1),
        );
        String::from_utf8(bytes).unwrap()
    }

    /// Waits until `mark` is on stderr, and returns what follows it, up to a quote or the end of the line.
    #[track_caller]
    pub fn logged_after(&mut self, mark: &str) -> String {
        eventually(&format!("it logs {mark}"), || {
            assert!(
                self.child.try_wait().unwrap().is_none(),
                "it exited:\n{}",
                self.stderr()
            );
            self.stderr().contains(mark)
        });
        self.stderr()
            .split_once(mark)
            .unwrap()
            .1
            .split(['"', '\n'])
            .next()
            .unwrap()
            .to_owned()
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn signal(&self, name: &str) {
        let kill = format!("kill -s {name} {}", self.child.id());
        assert!(
            Command::new("sh")
                .args(["-c", &kill])
                .status()
                .unwrap()
                .success()
        );
    }

    #[track_caller]
    pub fn wait_for_exit(&mut self) -> ExitStatus {
        eventually("it exits", || self.child.try_wait().unwrap().is_some());
        self.child.wait().unwrap()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        let _ = self.child.wait();
    }
}
