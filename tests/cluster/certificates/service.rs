//! A stand-in for a Service: it hands each connection to the next replica that is ready.

use std::io;
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, RwLock, RwLockReadGuard};
use std::thread::{self, JoinHandle};

use crate::support::{Server, http};

/// The socket to the API server, and a thread that ends when the API server has closed it.
type Connection = (TcpStream, JoinHandle<()>);

pub struct Service {
    /// Its host is `localhost`, the name in the replicas' certificates.
    pub url: String,
    connections: Arc<Mutex<Vec<Connection>>>,
    in_use: RwLock<()>,
}

impl Service {
    pub fn start(replicas: &[Server]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!(
            "https://localhost:{}",
            listener.local_addr().unwrap().port()
        );
        let mut endpoints: Vec<_> = replicas
            .iter()
            .map(|it| (it.listen.clone(), it.admin.clone()))
            .collect();
        let service = Self {
            url,
            connections: Arc::default(),
            in_use: RwLock::default(),
        };
        let connections = service.connections.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                endpoints.rotate_left(1);
                let ready = endpoints.iter().find(|(_, admin)| {
                    matches!(http::request(admin, "GET", "/readyz", ""), Ok((200, _)))
                });
                let Some(server) = ready.and_then(|(listen, _)| TcpStream::connect(listen).ok())
                else {
                    continue;
                };
                let mut connections = connections.lock().unwrap();
                pipe(&server, &client);
                let until_closed = pipe(&client, &server);
                connections.push((client, until_closed));
            }
        });
        service
    }

    /// Delays [`Self::disconnect`], since that would fail a review in flight.
    pub fn keep_connections(&self) -> RwLockReadGuard<'_, ()> {
        self.in_use.read().unwrap()
    }

    /// Makes the API server dial again, and so check a certificate again.
    pub fn disconnect(&self) {
        let _unused = self.in_use.write().unwrap();
        let connections = std::mem::take(&mut *self.connections.lock().unwrap());
        for (client, _) in &connections {
            let _ = client.shutdown(Shutdown::Write);
        }
        for (_, until_closed) in connections {
            until_closed.join().unwrap();
        }
    }
}

fn pipe(from: &TcpStream, to: &TcpStream) -> JoinHandle<()> {
    let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
    let _ = to.set_nodelay(true);
    thread::spawn(move || {
        let _ = io::copy(&mut from, &mut to);
        let _ = to.shutdown(Shutdown::Write);
    })
}
