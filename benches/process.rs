//! Starts the servers under test, on loopback, and reads what they use from `/proc`.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;

use crate::client::{Endpoint, TIMEOUT};

/// `USER_HZ`, the unit of `/proc/PID/stat`.
const TICK: Duration = Duration::from_millis(10);

pub fn demarc() -> Command {
    Command::new(std::env::var_os("DEMARC").unwrap_or_else(|| env!("CARGO_BIN_EXE_demarc").into()))
}

/// Runs a command to its end, and returns what it printed.
pub fn output(command: &mut Command) -> Result<String> {
    let output = command
        .output()
        .with_context(|| format!("cannot run {command:?}"))?;
    ensure!(
        output.status.success(),
        "{command:?} failed: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(String::from_utf8(output.stdout)?)
}

/// What a server is to listen on, and with.
pub struct Listen {
    pub address: SocketAddr,
    pub cert: PathBuf,
    pub key: PathBuf,
}

pub struct Server {
    child: Child,
    pub listen: Listen,
    pub endpoint: Endpoint,
    _folder: TempDir,
}

impl Server {
    pub async fn demarc(policy: &Path) -> Result<Self> {
        Self::demarc_with(policy, &["--admin-listen=127.0.0.1:0"]).await
    }

    /// With the cache of the cluster, as the chart runs it. Returns once the cache is filled.
    pub async fn demarc_watching(policy: &Path, kubeconfig: &Path) -> Result<Self> {
        let admin = free_address()?;
        let flags = [
            "--cluster",
            &format!("--kubeconfig={}", kubeconfig.display()),
            &format!("--admin-listen={admin}"),
        ];
        let (server, start) = (Self::demarc_with(policy, &flags).await?, Instant::now());
        while !metrics(admin)?.contains("\ndemarc_cache_stale 0\n") {
            ensure!(start.elapsed() < TIMEOUT, "the cache was not filled");
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
        Ok(server)
    }

    async fn demarc_with(policy: &Path, flags: &[&str]) -> Result<Self> {
        Self::start(demarc(), |command, Listen { address, cert, key }| {
            command
                .args(["serve", "--listen", &address.to_string()])
                .args(flags);
            command
                .arg("--policy")
                .arg(policy)
                .arg("--tls-cert")
                .arg(cert)
                .arg("--tls-key")
                .arg(key);
        })
        .await
    }

    /// Returns once the server completes a TLS handshake.
    pub async fn start(
        mut command: Command,
        add_arguments: impl FnOnce(&mut Command, &Listen),
    ) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let [cert, key, log] = ["tls.crt", "tls.key", "log"].map(|name| folder.path().join(name));
        let made =
            rcgen::generate_simple_self_signed(["localhost", "127.0.0.1"].map(String::from))?;
        fs::write(&cert, made.cert.pem())?;
        fs::write(&key, made.signing_key.serialize_pem())?;
        let listen = Listen {
            address: free_address()?,
            cert,
            key,
        };
        let endpoint = Endpoint::new(listen.address, &listen.cert)?;
        add_arguments(&mut command, &listen);
        let file = File::create(&log)?;
        command
            .stdin(Stdio::null())
            .stdout(file.try_clone()?)
            .stderr(file);
        let child = command
            .spawn()
            .with_context(|| format!("cannot run {command:?}"))?;
        let mut server = Self {
            child,
            listen,
            endpoint,
            _folder: folder,
        };
        let start = Instant::now();
        while let Err(error) = server.endpoint.connect().await {
            if server.child.try_wait()?.is_some() || start.elapsed() > TIMEOUT {
                bail!(
                    "{command:?} does not serve: {error}\n{}",
                    fs::read_to_string(log)?
                );
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        Ok(server)
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn cpu(&self) -> Result<Duration> {
        cpu(self.pid())
    }

    pub fn peak_mebibytes(&self) -> Result<f64> {
        peak_mebibytes(self.child.id())
    }
}

fn free_address() -> Result<SocketAddr> {
    Ok(TcpListener::bind("127.0.0.1:0")?.local_addr()?)
}

fn metrics(admin: SocketAddr) -> Result<String> {
    let (mut stream, mut response) = (TcpStream::connect(admin)?, String::new());
    stream.set_read_timeout(Some(TIMEOUT))?;
    stream.write_all(b"GET /metrics HTTP/1.0\r\n\r\n")?;
    stream.read_to_string(&mut response)?;
    Ok(response)
}

/// User and system time so far, of all threads.
pub fn cpu(pid: u32) -> Result<Duration> {
    let stat = read_proc(pid, "stat")?;
    // The second field is the command, in brackets, and can hold spaces. `utime` and `stime` are 14 and 15.
    let (_, from_third) = stat.rsplit_once(')').context("no command in stat")?;
    let ticks = from_third
        .split_whitespace()
        .skip(11)
        .take(2)
        .map(str::parse::<u32>)
        .sum::<Result<u32, _>>()?;
    Ok(TICK * ticks)
}

/// Ends a script. `Child::kill` sends SIGKILL, which would leave its own children running.
pub fn terminate(script: &mut Child) {
    let _ = Command::new("sh")
        .args(["-c", &format!("kill {}", script.id())])
        .status();
    let _ = script.wait();
}

/// The most that was ever resident.
pub fn peak_mebibytes(pid: u32) -> Result<f64> {
    let status = read_proc(pid, "status")?;
    let peak = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))
        .context("no VmHWM in status")?;
    Ok(peak.trim_end_matches("kB").trim().parse::<f64>()? / 1024.0)
}

fn read_proc(pid: u32, file: &str) -> Result<String> {
    let path = format!("/proc/{pid}/{file}");
    fs::read_to_string(&path)
        .with_context(|| format!("cannot read {path}; this benchmark needs Linux"))
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
