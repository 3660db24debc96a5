//! A closed loop: each connection sends its next request as soon as it has the last answer.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use tokio::task::JoinSet;

use crate::client::{Connection, Endpoint};
use crate::process::Server;
use crate::rounds::{micros, percentile};

pub const CONNECTIONS: usize = 16;

/// A request, and the body that must come back.
pub struct Exchange {
    pub request: Vec<u8>,
    pub answer: Vec<u8>,
}

/// Times are in microseconds.
pub struct Round {
    pub per_second: f64,
    pub cpu: f64,
    pub p50: f64,
    pub p99: f64,
}

pub async fn round(server: &Server, exchanges: &Arc<[Exchange]>, turn: Duration) -> Result<Round> {
    let connections = connect(&server.endpoint, &exchanges[0]).await?;
    let (cpu_before, start) = (server.cpu()?, Instant::now());
    let mut clients = JoinSet::new();
    for (index, connection) in connections.into_iter().enumerate() {
        clients.spawn(drive(
            connection,
            exchanges.clone(),
            index * exchanges.len() / CONNECTIONS,
            start + turn,
        ));
    }
    let finished = clients
        .join_all()
        .await
        .into_iter()
        .collect::<Result<Vec<_>>>()?;
    let (elapsed, cpu) = (start.elapsed(), server.cpu()? - cpu_before);
    let mut latencies: Vec<f64> = finished
        .into_iter()
        .flat_map(|(_, latencies)| latencies)
        .collect();
    let count = latencies.len() as f64;
    Ok(Round {
        per_second: count / elapsed.as_secs_f64(),
        cpu: micros(cpu) / count,
        p50: percentile(&mut latencies, 50),
        p99: percentile(&mut latencies, 99),
    })
}

/// One exchange on each connection puts the server's half of the handshake behind it.
async fn connect(endpoint: &Endpoint, first: &Exchange) -> Result<Vec<Connection>> {
    let mut connections = Vec::new();
    for _ in 0..CONNECTIONS {
        let mut connection = endpoint.connect().await?;
        connection.send(&first.request).await?;
        connections.push(connection);
    }
    Ok(connections)
}

/// Hands the connection back, so that closing it is not counted.
async fn drive(
    mut connection: Connection,
    exchanges: Arc<[Exchange]>,
    first: usize,
    end: Instant,
) -> Result<(Connection, Vec<f64>)> {
    let mut latencies = Vec::new();
    for exchange in exchanges.iter().cycle().skip(first) {
        let sent = Instant::now();
        let (status, body) = connection.send(&exchange.request).await?;
        let received = Instant::now();
        ensure!(
            status == 200 && body == exchange.answer,
            "under load, got {status} {}",
            String::from_utf8_lossy(body)
        );
        latencies.push(micros(received - sent));
        if received >= end {
            break;
        }
    }
    Ok((connection, latencies))
}
