//! A WebSocket over the one client, so that it has the same TLS and the same record.

use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::handshake::client::generate_key;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};

use crate::{Error, RequestBuilder, Response, Upgraded};

pub type Socket = WebSocketStream<Upgraded>;

/// The states of a very large home come as one frame.
const FRAME_BYTES: usize = 128 << 20;

pub fn ask(request: RequestBuilder) -> RequestBuilder {
    let request = request.header("connection", "upgrade").header("upgrade", "websocket");
    request.header("sec-websocket-version", "13").header("sec-websocket-key", generate_key())
}

pub async fn open(response: Response) -> Result<Socket, Error> {
    let config = WebSocketConfig::default()
        .max_frame_size(Some(FRAME_BYTES))
        .max_message_size(Some(FRAME_BYTES));
    Ok(WebSocketStream::from_raw_socket(response.upgrade().await?, Role::Client, Some(config))
        .await)
}
