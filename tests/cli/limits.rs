//! The server refuses a request that exceeds a limit, and still answers ordinary reviews.

use std::io::{Read, Write};

use serde_json::{Value, json};

use crate::local_server::LocalServer;
use crate::reviews::admitted;
use crate::support::eventually;
use crate::support::http::{answer, exchange};
use crate::support::tls::{self, Stream};
use crate::{assert_has, items};

const MIB: usize = 1 << 20;

/// A request of which only the head has been sent.
fn begin(server: &LocalServer, header: &str) -> Stream {
    let mut stream = server.tls("http/1.1");
    write!(
        stream,
        "POST /validate HTTP/1.1\r\nhost: localhost\r\n{header}\r\n\r\n"
    )
    .unwrap();
    stream
}

/// An admitted review of exactly this size.
fn padded(size: usize) -> Vec<u8> {
    let mut review = admitted().to_string().into_bytes();
    review.extend(b" ".repeat(size - review.len()));
    review
}

/// Sends what the server will take. It may refuse, and close, before the end.
fn offer(server: &LocalServer, header: &str, body: &[u8]) -> Stream {
    let mut stream = begin(server, header);
    let _ = stream.write_all(body).and_then(|()| stream.flush());
    stream
}

/// The answer, even if the server has reset the connection since.
fn refusal(mut stream: Stream) -> (u16, String) {
    while stream.conn.wants_read() && stream.conn.read_tls(&mut stream.sock).unwrap() > 0 {
        stream.conn.process_new_packets().unwrap();
    }
    answer(&mut stream.conn.reader())
}

#[track_caller]
fn assert_still_answers(server: &LocalServer) {
    assert_eq!(server.ask("/validate", &admitted())["allowed"], true);
}

#[track_caller]
fn assert_counted(server: &LocalServer, limit: &str, count: usize) {
    server.reports(&format!(
        "demarc_refusals_total{{limit=\"{limit}\"}} {count}"
    ));
}

fn with_spec(key: &str, value: Value) -> Value {
    let mut review = admitted();
    review["request"]["object"]["spec"][key] = value;
    review
}

#[track_caller]
fn assert_malformed(server: &LocalServer, review: &str, why: &str) {
    let (status, text) = server.post("/validate", review.as_bytes());
    assert_eq!(status, 200, "{text}");
    for part in [r#""allowed":false"#, "[request/malformed]", why] {
        assert_has(&text, part);
    }
    assert_still_answers(server);
}

#[test]
fn a_body_over_32_mib_is_refused_whether_declared_or_chunked() {
    let server = LocalServer::new();
    let too_large = (
        413,
        "the review is larger than the limit of 32 MiB\n".to_owned(),
    );
    assert_eq!(server.post("/validate", &padded(32 * MIB)).0, 200);
    assert_eq!(
        refusal(begin(&server, &format!("content-length: {}", 32 * MIB + 1))),
        too_large
    );
    let chunk = [
        format!("{:x}\r\n", 32 * MIB + 1).into_bytes(),
        padded(32 * MIB + 1),
    ]
    .concat();
    assert_eq!(
        refusal(offer(&server, "transfer-encoding: chunked", &chunk)),
        too_large
    );
    assert_counted(&server, "body_size", 2);
    assert_still_answers(&server);
}

#[test]
fn headers_over_16_kib_are_refused() {
    let server = LocalServer::new();
    let mut stream = server.tls("http/1.1");
    let _ = stream
        .write_all(format!("POST /validate HTTP/1.1\r\nx: {}", "x".repeat(32 << 10)).as_bytes());
    assert_eq!(refusal(stream).0, 431);
    assert_still_answers(&server);
}

#[test]
fn an_object_nested_too_deeply_is_denied() {
    let server = LocalServer::new();
    let nested = |depth: usize| {
        with_spec("x", json!("here"))
            .to_string()
            .replace("\"here\"", &("[".repeat(depth) + &"]".repeat(depth)))
    };
    assert_has(
        &server.post("/validate", nested(120).as_bytes()).1,
        r#""allowed":true"#,
    );
    for depth in [128, 400_000] {
        assert_malformed(&server, &nested(depth), "recursion limit");
    }
    assert_malformed(&server, &nested(1_000_000), "more than 112 MiB");
}

#[test]
fn an_object_with_too_many_values_is_denied() {
    assert_malformed(
        &LocalServer::new(),
        &with_spec("x", json!(vec![0; 250_000])).to_string(),
        "250000 values",
    );
}

#[test]
fn a_denial_lists_50_findings_and_counts_the_rest() {
    let routes = vec![json!({"route": [{"destination": {"host": "web"}}]}); 70];
    let status = &LocalServer::new().ask("/validate", &with_spec("http", json!(routes)))["status"];
    assert_eq!(items(&status["details"]["causes"]).len(), 50);
    assert_has(status["message"].as_str().unwrap(), "has 70 problems:");
    assert_has(status["message"].as_str().unwrap(), "and 20 more");
}

#[test]
fn large_bodies_in_flight_crowd_out_only_large_ones() {
    let (server, body) = (LocalServer::new(), padded(31 * MIB));
    let length = format!("content-length: {}", body.len());
    let mut unfinished = None;
    let another = || {
        refusal(offer(
            &server,
            &format!("content-length: {}", 4 * MIB),
            &padded(4 * MIB),
        ))
    };
    eventually("one is refused", || {
        // The last to reach the limit is refused, which can be either of the two.
        drop(unfinished.take());
        unfinished = Some(offer(&server, &length, &body[1..]));
        another()
            == (
                503,
                "too many large reviews are in flight; try again\n".to_owned(),
            )
    });
    assert_eq!(server.post("/validate", &padded(128 << 10)).0, 200);
    assert_still_answers(&server);
    drop(unfinished);
    eventually("the memory is free", || another().0 == 200);
}

#[test]
fn answers_that_are_not_read_count_against_the_memory_limit() {
    // The answer repeats the uid, and is too large for the sockets' buffers.
    let server = LocalServer::new();
    let body = admitted()
        .to_string()
        .replace("uid-shop", &"u".repeat(25 * MIB));
    let send = || {
        offer(
            &server,
            &format!("content-length: {}", body.len()),
            body.as_bytes(),
        )
    };
    let unread = {
        let (mut stream, mut status) = (send(), [0; 12]);
        stream.read_exact(&mut status).unwrap();
        assert_eq!(&status, b"HTTP/1.1 200");
        stream
    };
    assert_eq!(refusal(send()).0, 503);
    assert_counted(&server, "memory", 1);
    assert_still_answers(&server);
    drop(unread);
    let large = || {
        offer(
            &server,
            &format!("content-length: {}", 25 * MIB),
            &padded(25 * MIB),
        )
    };
    eventually("the memory is free", || refusal(large()).0 == 200);
}

#[test]
fn past_the_limit_the_longest_unused_connection_gives_way() {
    let (server, review) = (LocalServer::new(), admitted().to_string());
    let ask = |stream: &mut Stream| {
        assert_eq!(
            exchange(stream, "POST", "/validate", review.as_bytes()).0,
            200
        )
    };
    let mut open: Vec<Stream> = Vec::new();
    for _ in 0..900 {
        let mut stream = server.tls("http/1.1");
        stream.sock.set_nodelay(true).unwrap();
        ask(&mut stream);
        open.push(stream);
    }
    ask(&mut open[0]);
    assert_still_answers(&server);
    assert_counted(&server, "connections", 1);
    assert!(!matches!(open[1].read(&mut [0]), Ok(1..)));
    ask(&mut open[0]);
    assert_eq!(server.get("/readyz").0, 200);
}

#[test]
fn past_four_connections_of_http_2_a_client_gets_http_1() {
    let server = LocalServer::new();
    let connect = || {
        let mut client = tls::client(&server.trusted_pem(), None);
        client.alpn_protocols = vec!["h2".into(), "http/1.1".into()];
        let mut stream = tls::connect(client, server.connect());
        stream.conn.complete_io(&mut stream.sock).unwrap();
        stream
    };
    let is_http2 = |stream: &Stream| stream.conn.alpn_protocol() == Some(b"h2");
    let open = [(); 4].map(|()| connect());
    assert!(open.iter().all(is_http2));
    let (mut fifth, review) = (connect(), admitted().to_string());
    assert_eq!(
        exchange(&mut fifth, "POST", "/validate", review.as_bytes()).0,
        200
    );
    drop(open);
    eventually("there is room again", || is_http2(&connect()));
}

#[test]
fn the_api_servers_escapes_do_not_count_against_a_review() {
    let mut review = with_spec("x", json!("<".repeat(2 * MIB)));
    review["request"]["operation"] = json!("UPDATE");
    review["request"]["oldObject"] = review["request"]["object"].clone();
    let escaped = review.to_string().replace('<', r"\u003c");
    let (_, answer) = LocalServer::new().post("/validate", escaped.as_bytes());
    assert_has(&answer, r#""allowed":true"#);
}

#[test]
fn idle_connections_do_not_starve_the_probes() {
    let server = LocalServer::new();
    let _idle = [(); 200].map(|()| server.connect_to_admin());
    assert_eq!(
        [server.get("/readyz").0, server.get("/healthz").0],
        [200, 200]
    );
}

#[test]
fn a_slow_handshake_body_or_probe_is_cut_off() {
    let server = LocalServer::new();
    let silent = [server.connect(), server.connect_to_admin()];
    let mut spare = server.tls("http/1.1");
    spare.conn.complete_io(&mut spare.sock).unwrap();
    let slow = offer(&server, "content-length: 100", b"{");
    assert_still_answers(&server);
    assert_eq!(
        silent.map(|mut stream| stream.read(&mut [0]).unwrap()),
        [0, 0]
    );
    assert_eq!(
        refusal(slow),
        (408, "the review did not arrive within 10 s\n".to_owned())
    );
    assert_counted(&server, "handshake_time", 1);
    assert_counted(&server, "read_time", 2);

    // The API server keeps connections that it dialled and then did not need, and uses them later.
    assert_eq!(
        exchange(
            &mut spare,
            "POST",
            "/validate",
            admitted().to_string().as_bytes()
        )
        .0,
        200
    );
}
