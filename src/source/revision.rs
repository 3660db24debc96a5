//! The files of an earlier commit, which Git writes into a temporary folder.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

/// Its files go when it is dropped.
pub struct Checkout {
    /// Holds the files, and an index of Git's, so that the user's own is left alone.
    folder: TempDir,
    /// The top of the user's work tree.
    top: PathBuf,
}

impl Checkout {
    /// Checks out a revision of the repository that the current folder is in.
    pub fn of(revision: &str) -> Result<Self> {
        let top: String = git(Command::new("git").args(["rev-parse", "--show-toplevel"]))?;
        let checkout = Self {
            folder: tempfile::tempdir()?,
            top: Path::new(top.trim_end_matches('\n')).canonicalize()?,
        };
        git(checkout
            .git()
            .args(["read-tree", "--end-of-options", revision]))?;
        let prefix: String = format!("--prefix={}/", checkout.files().display());
        git(checkout.git().args(["checkout-index", "--all", &prefix]))?;
        Ok(checkout)
    }

    /// Where the earlier version of a file or folder of the work tree is, if there was one.
    pub fn earlier(&self, path: &Path) -> Result<Option<PathBuf>> {
        let name = path.display();
        let whole: PathBuf = path
            .canonicalize()
            .with_context(|| format!("cannot read {name}"))?;
        let below: &Path = whole
            .strip_prefix(&self.top)
            .ok()
            .with_context(|| format!("{name} is outside this Git repository"))?;
        Ok(Some(self.files().join(below)).filter(|earlier| earlier.exists()))
    }

    fn files(&self) -> PathBuf {
        self.folder.path().join("files")
    }

    fn git(&self) -> Command {
        let mut command = Command::new("git");
        command
            .current_dir(&self.top)
            .env("GIT_INDEX_FILE", self.folder.path().join("index"));
        command
    }
}

fn git(command: &mut Command) -> Result<String> {
    let output = command
        .stdin(Stdio::null())
        .output()
        .context("cannot run git")?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "git: {}", complaint.trim());
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
