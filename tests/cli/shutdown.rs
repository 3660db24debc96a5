//! On SIGTERM: go unready, keep serving, drain, exit.

use std::io::{Read, Write};

use crate::local_server::LocalServer;
use crate::reviews::admitted;
use crate::support::http::{answer, exchange};
use crate::{Folder, assert_has};

fn start(delay: &str) -> LocalServer {
    LocalServer::start(
        Folder::new(),
        &format!("--dev-cert-out tls.crt --shutdown-delay {delay}"),
    )
}

#[test]
fn goes_unready_and_keeps_serving_until_the_delay_ends_or_it_is_interrupted() {
    let server = start("1h");
    server.process.signal("TERM");
    server.next_logged("stopping");
    assert_eq!(server.get("/readyz"), (503, "stopping\n".to_owned()));
    assert_eq!(server.get("/healthz").0, 200);

    // Each answer now ends its connection, so that the caller dials again and finds another replica.
    let mut stream = server.tls("http/1.1");
    assert_eq!(
        exchange(
            &mut stream,
            "POST",
            "/validate",
            admitted().to_string().as_bytes()
        )
        .0,
        200
    );
    assert_eq!(stream.read(&mut [0]).unwrap(), 0);

    server.process.signal("INT");
    server.assert_exits_cleanly();
}

#[test]
fn answers_a_review_in_flight_and_closes_idle_connections() {
    let (server, body) = (start("0s"), admitted().to_string());
    let (mut idle, mut busy) = (server.tls("http/1.1"), server.tls("http/1.1"));
    exchange(&mut idle, "POST", "/validate", body.as_bytes());
    let head = "POST /validate HTTP/1.1\r\nhost: localhost\r\nexpect: 100-continue";
    write!(busy, "{head}\r\ncontent-length: {}\r\n\r\n", body.len()).unwrap();
    let mut go_on = *b"HTTP/1.1 ??? Continue\r\n\r\n";
    busy.read_exact(&mut go_on).unwrap();

    server.process.signal("TERM");
    assert_eq!(idle.read(&mut [0]).unwrap(), 0);
    busy.write_all(body.as_bytes()).unwrap();
    let (status, text) = answer(&mut busy);
    assert_eq!(status, 200);
    assert_has(&text, r#""allowed":true"#);
    server.assert_exits_cleanly();
}
