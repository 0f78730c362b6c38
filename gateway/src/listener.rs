//! Takes connections, within the limits on their number and their silence.

use std::io;
use std::net::{IpAddr, Ipv4Addr};
use std::time::Duration;

use axum::Router;
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use lantern_protocol::limits::{CONNECTIONS, IDLE};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::timeout;
use tokio_io_timeout::TimeoutStream;
use tokio_rustls::TlsAcceptor;
use tower_http::add_extension::AddExtension;

use crate::Error;
use crate::places::Places;

const HANDSHAKE: Duration = Duration::from_secs(10);

/// Where a request came from.
#[derive(Clone, Copy)]
pub struct Peer {
    pub address: IpAddr,
    pub is_on_lan: bool,
}

/// `setting` is what the user changes to choose another port. Also gives the port that it got.
pub async fn bind(
    address: Ipv4Addr,
    port: u16,
    setting: &'static str,
) -> Result<(TcpListener, u16), Error> {
    let failed = |error: io::Error| match error.kind() {
        io::ErrorKind::AddrInUse => Error::PortInUse(port, setting),
        _ => Error::Listen(port, error, setting),
    };
    let listener = TcpListener::bind((address, port)).await.map_err(failed)?;
    let port = listener.local_addr().map_err(failed)?.port();
    Ok((listener, port))
}

/// A connection that is past the limit, or from an address that is not welcome, is closed at once.
pub async fn accept<Served: Future + Send + 'static>(
    mut listener: TcpListener,
    is_welcome: impl Fn(IpAddr) -> bool,
    serve: impl Fn(TcpStream, IpAddr) -> Served,
) {
    let places = Places::new(CONNECTIONS, "connections are open");
    loop {
        let (stream, peer) = Listener::accept(&mut listener).await;
        if let Some(place) = places.take().ok().filter(|_| is_welcome(peer.ip())) {
            stream.set_nodelay(true).ok();
            let served = serve(stream, peer.ip());
            tokio::spawn(async move {
                served.await;
                drop(place);
            });
        }
    }
}

pub async fn serve_loopback(listener: TcpListener, router: Router) {
    let serve =
        |stream, address| serve_http(stream, router.clone(), Peer { address, is_on_lan: false });
    accept(listener, |_| true, serve).await
}

/// The machine may have a public address too, and the internet is not the local network.
pub async fn serve_lan(listener: TcpListener, router: Router, tls: TlsAcceptor) {
    let serve = |stream, address| {
        let (handshake, router) = (timeout(HANDSHAKE, tls.accept(stream)), router.clone());
        async move {
            if let Ok(Ok(stream)) = handshake.await {
                serve_http(stream, router, Peer { address, is_on_lan: true }).await;
            }
        }
    };
    accept(listener, |address| !lantern_net::public::is_public(address), serve).await
}

async fn serve_http(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    router: Router,
    peer: Peer,
) {
    let service = TowerToHyperService::new(AddExtension::new(router, peer));
    let mut stream = TimeoutStream::new(stream);
    stream.set_write_timeout(Some(IDLE));
    let mut server = http1::Builder::new();
    server.timer(TokioTimer::new()).header_read_timeout(IDLE);
    server.serve_connection(TokioIo::new(Box::pin(stream)), service).with_upgrades().await.ok();
}
