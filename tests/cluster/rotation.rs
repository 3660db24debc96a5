//! Policies, certificates and replicas change under load, and no write fails.

mod load;
mod replica;
mod service;

use std::fs;
use std::net::TcpStream;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, ClientConnection, RootCertStore};
use tempfile::{NamedTempFile, TempDir};

pub use self::load::Load;
pub use self::replica::Replica;
pub use self::service::Service;
use crate::harness::{Cluster, Writer, demarc, eventually};
use crate::starter;

pub type Ca = CertifiedIssuer<'static, KeyPair>;

pub fn ca(name: &str) -> Ca {
    let mut params = CertificateParams::default();
    params.distinguished_name.push(DnType::CommonName, name);
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    Ca::self_signed(params, KeyPair::generate().unwrap()).unwrap()
}

/// The certificate that a new connection gets, if `ca_pem` vouches for it.
pub fn served(replica: &Replica, ca_pem: &str) -> Option<CertificateDer<'static>> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(CertificateDer::pem_slice_iter(ca_pem.as_bytes()).flatten());
    let builder = ClientConfig::builder_with_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()));
    let config = builder.with_safe_default_protocol_versions().unwrap().with_root_certificates(roots);
    let name = "localhost".try_into().unwrap();
    let mut connection = ClientConnection::new(Arc::new(config.with_no_client_auth()), name).unwrap();
    connection.complete_io(&mut TcpStream::connect(replica.address("listen")).unwrap()).ok()?;
    connection.peer_certificates()?.first().cloned()
}

/// Replaces the registration with the starter policy's. `flags` is split at whitespace.
pub fn register(cluster: &Cluster, flags: &str, ca_pem: Option<&str>) {
    let (mut command, file) = (demarc(), NamedTempFile::new().unwrap());
    command.args(["registration", "--policy", "policies"]).args(flags.split_whitespace());
    if let Some(pem) = ca_pem {
        fs::write(&file, pem).unwrap();
        command.arg("--ca-file").arg(file.path());
    }
    let registration = String::from_utf8(command.output().unwrap().stdout).unwrap();
    cluster.kubectl(Writer::Admin).exec(["replace", "-f", "-"], &registration).assert_succeeded();
}

/// Writes a volume as the kubelet does: a new folder, a swap of the `..data` link, and the old folder removed.
fn project(volume: &Path, files: &[(String, String)]) {
    let (data, next) =
        (volume.join("..data"), tempfile::Builder::new().prefix("..").tempdir_in(volume).unwrap().keep());
    files.iter().for_each(|(name, content)| fs::write(next.join(name), content).unwrap());
    let old = fs::read_link(&data);
    symlink(&next, volume.join("..data_tmp")).unwrap();
    fs::rename(volume.join("..data_tmp"), &data).unwrap();
    match old {
        Ok(old) => fs::remove_dir_all(old).unwrap(),
        Err(_) => files.iter().for_each(|(name, _)| symlink(format!("..data/{name}"), volume.join(name)).unwrap()),
    }
}

fn project_policy(volume: &Path, longest_timeout: &str) {
    let files = fs::read_dir("policies").unwrap().flatten().map(|file| {
        let text = fs::read_to_string(file.path()).unwrap();
        (file.file_name().into_string().unwrap(), text.replace("max: 5m", &format!("max: {longest_timeout}")))
    });
    project(volume, &files.collect::<Vec<_>>());
}

fn project_certificate(volume: &Path, ca: &Ca) -> CertificateDer<'static> {
    let key = KeyPair::generate().unwrap();
    let leaf = CertificateParams::new(["localhost".to_owned()]).unwrap().signed_by(&key, ca).unwrap();
    project(volume, &[("tls.crt".into(), leaf.pem()), ("tls.key".into(), key.serialize_pem())]);
    leaf.into()
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn no_write_fails_over_reloads_rotations_and_a_termination() {
    let mut cluster = starter::start(starter::OPTIONS);
    cluster.demarc.down();
    let volumes = [(); 2].map(|()| TempDir::new().unwrap());
    let ([policy, tls], [old_ca, new_ca]) = (volumes.each_ref().map(TempDir::path), ["old", "new"].map(ca));
    project_policy(policy, "5m");
    project_certificate(tls, &old_ca);
    let flags = format!("--policy {} --tls-cert {1}/tls.crt --tls-key {1}/tls.key", policy.display(), tls.display());
    let mut replicas = [(); 2].map(|()| Replica::start(&flags));
    let service = Service::start(&replicas);
    let load = Load::new(&cluster, &service);
    let trust = |pem: &str| register(&cluster, &format!("--url {}", service.url), Some(pem));
    trust(&old_ca.pem());
    eventually("the API server calls the replicas", || load.write("5s").0 == 201);

    load.during(|| {
        for minutes in 11..=30 {
            project_policy(policy, &format!("{minutes}m"));
            let reloads = |replica: &Replica| replica.metric(r#"demarc_reloads_total{what="policy",result="ok"}"#);
            eventually("both replicas reload", || replicas.iter().all(|it| reloads(it) >= minutes - 10));
            assert_eq!([minutes, minutes + 1].map(|minutes| load.write(&format!("{minutes}m")).0), [201, 403]);
        }

        let rotate = |ca: &Ca| {
            let leaf = Some(project_certificate(tls, ca));
            eventually("both replicas serve it", || replicas.iter().all(|it| served(it, &ca.pem()) == leaf));
            load.wait_for_a_round();
        };
        (0..5).for_each(|_| rotate(&old_ca));
        trust(&(old_ca.pem() + &new_ca.pem()));
        load.wait_for_a_round();
        rotate(&new_ca);
        trust(&new_ca.pem());
        load.wait_for_a_round();

        for replica in &replicas {
            assert_eq!(replica.logged("reload failed; keeping the last good one").first(), None);
            assert!(replica.metric(r#"demarc_reviews_total{webhook="validate",verdict="allowed"}"#) > 0);
        }
        replicas[0].terminate();
    });
    assert_eq!(replicas[0].logged("stopping").len(), 1);
    assert_eq!(replicas[0].logged("stopped with connections still open").len(), 0);

    // The writes above would have noticed a certificate that was not trusted.
    trust(&old_ca.pem());
    eventually("the old CA is of no use", || load.write("5s").1.contains("unknown authority"));
}
