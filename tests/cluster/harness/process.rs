//! Child processes that cannot outlive the tests.

use std::ffi::OsStr;
use std::process::{Child, ChildStdout, Command, Stdio};

use super::ROOT;

/// Becomes the program, and leaves a watcher that terminates it when stdin closes. `Drop` alone
/// would not do: it never runs for a cluster shared in a static, nor when the tests are killed.
const TETHER: &str = r#"
exec 3<&0
{ read -r _ <&3; kill $$; } >/dev/null 2>&1 &
exec "$@" </dev/null 3<&-
"#;

pub struct Process(Child);

impl Process {
    /// A command to complete and hand to [`Self::spawn`].
    pub fn command(program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", TETHER, "sh"]).arg(program);
        command.current_dir(ROOT).stdin(Stdio::piped());
        command
    }

    pub fn spawn(command: &mut Command) -> Self {
        Self(command.spawn().expect("cannot run sh"))
    }

    pub fn stdout(&mut self) -> ChildStdout {
        self.0.stdout.take().expect("stdout is not piped")
    }

    pub fn id(&self) -> u32 {
        self.0.id()
    }

    pub fn is_running(&mut self) -> bool {
        self.0.try_wait().unwrap().is_none()
    }

    /// Ends it as a crash would, with no time to drain.
    pub fn kill(mut self) {
        self.0.kill().unwrap();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        drop(self.0.stdin.take());
        let _ = self.0.wait();
    }
}
