//! Policies, certificates and replicas change under load, and no write fails.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use rustls::pki_types::CertificateDer;
use tempfile::TempDir;

use super::load::Load;
use super::replicas;
use super::service::Service;
use crate::starter;
use crate::support::tls::{self, Ca, served};
use crate::support::{Server, eventually};

/// Writes a volume as the kubelet does: a new folder, a swap of the `..data` link, and the old folder removed.
fn project(volume: &Path, files: &[(String, String)]) {
    let (data, next) = (
        volume.join("..data"),
        tempfile::Builder::new()
            .prefix("..")
            .tempdir_in(volume)
            .unwrap()
            .keep(),
    );
    files
        .iter()
        .for_each(|(name, content)| fs::write(next.join(name), content).unwrap());
    let old = fs::read_link(&data);
    symlink(&next, volume.join("..data_tmp")).unwrap();
    fs::rename(volume.join("..data_tmp"), &data).unwrap();
    match old {
        Ok(old) => fs::remove_dir_all(old).unwrap(),
        Err(_) => files
            .iter()
            .for_each(|(name, _)| symlink(format!("..data/{name}"), volume.join(name)).unwrap()),
    }
}

fn project_policy(volume: &Path, longest_timeout: &str) {
    let files = fs::read_dir("policies").unwrap().flatten().map(|file| {
        let text = fs::read_to_string(file.path()).unwrap();
        (
            file.file_name().into_string().unwrap(),
            text.replace("max: 5m", &format!("max: {longest_timeout}")),
        )
    });
    project(volume, &files.collect::<Vec<_>>());
}

fn project_certificate(volume: &Path, ca: &Ca) -> CertificateDer<'static> {
    let leaf = ca.issue(&tls::for_host("localhost"));
    project(
        volume,
        &[
            ("tls.crt".into(), leaf.cert.pem()),
            ("tls.key".into(), leaf.key.serialize_pem()),
        ],
    );
    leaf.cert.into()
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn no_write_fails_over_reloads_rotations_and_a_termination() {
    let mut cluster = starter::exclusive(starter::OPTIONS);
    cluster.demarc.kill();
    let volumes = [(); 2].map(|()| TempDir::new().unwrap());
    let ([policy, tls], [old_ca, new_ca]) = (
        volumes.each_ref().map(TempDir::path),
        ["old", "new"].map(Ca::new),
    );
    project_policy(policy, "5m");
    project_certificate(tls, &old_ca);
    let flags = format!(
        "--policy {} --tls-cert {1}/tls.crt --tls-key {1}/tls.key",
        policy.display(),
        tls.display()
    );
    let mut replicas = replicas::<2>(&flags);
    let service = Service::start(&replicas);
    let load = Load::new(&cluster, &service);
    let trust = |pem: &str| cluster.register(&format!("--url {}", service.url), Some(pem));
    trust(&old_ca.pem());
    eventually("the API server calls the replicas", || {
        load.write("5s").0 == 201
    });

    load.during(|| {
        for minutes in 11..=30 {
            project_policy(policy, &format!("{minutes}m"));
            let reloads = |replica: &Server| {
                replica.metric(r#"demarc_reloads_total{what="policy",result="ok"}"#)
            };
            eventually("both replicas reload", || {
                replicas.iter().all(|it| reloads(it) >= minutes - 10)
            });
            assert_eq!(
                [minutes, minutes + 1].map(|minutes| load.write(&format!("{minutes}m")).0),
                [201, 403]
            );
        }

        let rotate = |ca: &Ca| {
            let leaf = Some(project_certificate(tls, ca));
            eventually("both replicas serve it", || {
                replicas
                    .iter()
                    .all(|it| served(it.connect(), &ca.pem()) == leaf)
            });
            load.wait_for_a_round();
        };
        (0..5).for_each(|_| rotate(&old_ca));
        trust(&(old_ca.pem() + &new_ca.pem()));
        load.wait_for_a_round();
        rotate(&new_ca);
        trust(&new_ca.pem());
        load.wait_for_a_round();

        for replica in &replicas {
            assert_eq!(
                replica
                    .logged("reload failed; keeping the last good one")
                    .first(),
                None
            );
            assert!(
                replica.metric(r#"demarc_reviews_total{webhook="validate",verdict="allowed"}"#) > 0
            );
        }
        replicas[0].process.signal("TERM");
        replicas[0].process.wait_for_exit();
    });
    assert_eq!(replicas[0].logged("stopping").len(), 1);
    assert_eq!(
        replicas[0]
            .logged("stopped with connections still open")
            .len(),
        0
    );

    // This shows that the writes above would have failed on a certificate that was not trusted.
    trust(&old_ca.pem());
    eventually("the old CA is of no use", || {
        load.write("5s").1.contains("unknown authority")
    });
}
