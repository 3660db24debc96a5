//! Runs Kustomize or Helm, and holds the files that are made for them.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use super::file::Source;
use super::folder::{resolved, shown};
use crate::text::clipped;

/// How long one run of a tool may take. A remote base may never answer.
const DEADLINE: Duration = Duration::from_secs(120);

/// What a tool made of a folder.
#[derive(Default)]
pub struct Rendered {
    pub text: String,
    /// What the text lacks, each with the reason.
    pub gaps: Vec<String>,
}

pub enum Failure {
    /// It needs something that is not in these files.
    Unavailable(String),
    /// The files are wrong, so the loop would fail too.
    Broken(String),
    /// The tool is missing, or has no place to work in.
    CannotRun(String),
}

impl Failure {
    /// A failure to render with something left out says nothing of the files.
    pub fn despite(self, gaps: &[String]) -> Self {
        match self {
            Self::Broken(_) if !gaps.is_empty() => Self::Unavailable(format!(
                "{}, and the rest does not render without it",
                gaps.join("; ")
            )),
            failure => failure,
        }
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Self::CannotRun(format!("cannot prepare a temporary folder: {error}"))
    }
}

/// A temporary folder, which is removed when this is dropped.
pub struct Scratch {
    pub path: PathBuf,
    _folder: TempDir,
}

impl Scratch {
    pub fn new() -> Result<Self, Failure> {
        let folder = tempfile::Builder::new().prefix("demarc-").tempdir()?;
        Ok(Self {
            path: resolved(folder.path()),
            _folder: folder,
        })
    }

    pub fn write(&self, name: &str, text: &str) -> Result<PathBuf, Failure> {
        let file = self.path.join(name);
        std::fs::write(&file, text)?;
        Ok(file)
    }
}

/// Runs `kustomize build` on `target`, which stands for the user's `folder`. An absolute path is
/// never taken for a flag or a URL.
pub fn kustomize(target: &Path, flags: &[&str], folder: &Path) -> Result<String, Failure> {
    for (program, verb) in [("kustomize", "build"), ("kubectl", "kustomize")] {
        let mut command = Command::new(program);
        if let Some(text) = run(command.arg(verb).args(flags).arg(target), folder)? {
            return Ok(text);
        }
    }
    Err(Failure::CannotRun(format!(
        "{} is a Kustomize overlay or a loop's path, which must be rendered first. Install \
         kustomize or kubectl, or pass the output of `kustomize build`.",
        shown(folder)
    )))
}

/// Runs `helm template`, whose arguments stand for the user's `folder`.
pub fn helm(arguments: &[String], folder: &Path) -> Result<String, Failure> {
    let text = run(Command::new("helm").arg("template").args(arguments), folder)?;
    text.ok_or_else(|| {
        Failure::CannotRun(format!(
            "{} is a Helm chart, which must be rendered first. Install helm, or pass the output \
             of `helm template`.",
            shown(folder)
        ))
    })
}

/// The child's status, or `None` if it had to be ended.
fn wait_in_time(mut child: Child) -> io::Result<Option<ExitStatus>> {
    let start = Instant::now();
    while start.elapsed() < DEADLINE {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    child.kill()?;
    child.wait().map(|_| None)
}

/// The program's output. `None` if it is not installed.
fn run(command: &mut Command, folder: &Path) -> Result<Option<String>, Failure> {
    let program = command.get_program().display().to_string();
    let folder = shown(folder);
    let (mut stdout, mut stderr): (File, File) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command
        .stdout(stdout.try_clone()?)
        .stderr(stderr.try_clone()?);
    let status = command.stdin(Stdio::null()).spawn().and_then(wait_in_time);
    let status: ExitStatus = match status {
        Ok(Some(status)) => status,
        Ok(None) => {
            return Err(Failure::Broken(format!(
                "{program} did not render {folder} within {} s",
                DEADLINE.as_secs()
            )));
        }
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        Err(error) => return Err(Failure::CannotRun(format!("cannot run {program}: {error}"))),
    };
    stdout.rewind()?;
    if !status.success() {
        let mut why: Vec<u8> = Vec::new();
        stderr.rewind()?;
        stderr.read_to_end(&mut why)?;
        let why = String::from_utf8_lossy(&why);
        return Err(Failure::Broken(format!(
            "{program} cannot render {folder}: {}",
            clipped(why.trim(), 1000)
        )));
    }
    match Source::read(String::new(), stdout) {
        Ok(source) => Ok(Some(source.text)),
        Err(error) => Err(Failure::Broken(format!(
            "cannot read what {program} makes of {folder}: {error}"
        ))),
    }
}
