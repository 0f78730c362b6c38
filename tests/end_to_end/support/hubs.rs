//! A real Home Assistant and a real Mosquitto, each on a loopback port that it keeps through a restart.

use std::fs;
use std::net::{TcpListener, TcpStream};

use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout};
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::Message;

use super::{Output, PATIENCE, eventually};

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

pub async fn signal(process: &Child, name: &str) {
    let id = process.id().unwrap().to_string();
    assert!(
        lantern_process::async_command("kill")
            .args(["-s", name, &id])
            .status()
            .await
            .unwrap()
            .success()
    );
}

pub struct HomeAssistant {
    pub process: Child,
    port: u16,
    folder: tempfile::TempDir,
}

impl HomeAssistant {
    pub async fn start() -> Self {
        let (port, folder) = (free_port(), tempfile::tempdir().unwrap());
        Self { process: Self::run(&folder, port).await, port, folder }
    }

    async fn run(folder: &tempfile::TempDir, port: u16) -> Child {
        let python = std::env::var("LANTERN_TEST_HUB").expect("run the tests with scripts/test")
            + "/bin/python";
        let log = folder.path().join("errors");
        let mut command = lantern_process::async_command(python);
        command
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/hub/run.py"))
            .arg(folder.path())
            .arg(port.to_string());
        let mut process = command.stderr(fs::File::create(&log).unwrap()).spawn().unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
        let first = timeout(2 * PATIENCE, lines.next_line()).await;
        assert!(matches!(first, Ok(Ok(Some(_)))), "{}", fs::read_to_string(log).unwrap());
        process
    }

    pub async fn stop(&mut self) {
        signal(&self.process, "TERM").await;
        timeout(PATIENCE, self.process.wait()).await.unwrap().unwrap();
    }

    pub async fn start_again(&mut self) {
        self.process = Self::run(&self.folder, self.port).await;
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// `token` is an administrator's, and `user-token` is not.
    pub fn token(&self, name: &str) -> String {
        fs::read_to_string(self.folder.path().join(name)).unwrap()
    }

    pub async fn ask(&self, mut message: Value) -> Value {
        let (mut socket, _) =
            tokio_tungstenite::connect_async(format!("ws://127.0.0.1:{}/api/websocket", self.port))
                .await
                .unwrap();
        message["id"] = 1.into();
        let mut reply = Value::Null;
        for next in [
            Some(json!({ "type": "auth", "access_token": self.token("token") })),
            Some(message),
            None,
        ] {
            reply = socket.next().await.unwrap().unwrap().to_text().unwrap().parse().unwrap();
            if let Some(next) = next {
                socket.send(Message::text(next.to_string())).await.unwrap();
            }
        }
        assert_eq!(reply["success"], true, "{reply}");
        reply["result"].take()
    }

    pub async fn state(&self, id: &str) -> Value {
        self.ask(json!({ "type": "get_states" }))
            .await
            .as_array()
            .unwrap()
            .iter()
            .find(|own| own["entity_id"] == id)
            .unwrap()
            .clone()
    }

    pub async fn call(&self, service: &str, id: &str) {
        let domain = id.split('.').next();
        self.ask(json!({ "type": "call_service", "domain": domain, "service": service, "target": { "entity_id": id } })).await;
    }
}

pub struct Mosquitto {
    pub process: Child,
    pub port: u16,
    folder: tempfile::TempDir,
}

impl Mosquitto {
    pub const PASSWORD: &str = "canary-password";

    pub async fn start() -> Self {
        let (port, folder) = (free_port(), tempfile::tempdir().unwrap());
        let settings = format!("listener {port} 127.0.0.1\nuser root\npassword_file passwords\n");
        fs::write(folder.path().join("settings"), settings).unwrap();
        let mut command = lantern_process::async_command("mosquitto_passwd");
        assert!(
            command
                .args(["-c", "-b", "passwords", "lantern", Self::PASSWORD])
                .current_dir(&folder)
                .status()
                .await
                .unwrap()
                .success()
        );
        Self { process: Self::run(&folder, port).await, port, folder }
    }

    async fn run(folder: &tempfile::TempDir, port: u16) -> Child {
        let path = std::env::var("PATH").unwrap() + ":/usr/sbin";
        let process = lantern_process::async_command("mosquitto")
            .env("PATH", path)
            .args(["-c", "settings"])
            .current_dir(folder)
            .spawn()
            .unwrap();
        eventually("Mosquitto listens", async || TcpStream::connect(("127.0.0.1", port)).is_ok())
            .await;
        process
    }

    pub async fn start_again(&mut self) {
        self.process = Self::run(&self.folder, self.port).await;
    }

    fn client(&self, program: &str, arguments: &[&str]) -> Child {
        let signing_in = [
            "-h",
            "127.0.0.1",
            "-p",
            &self.port.to_string(),
            "-u",
            "lantern",
            "-P",
            Self::PASSWORD,
        ];
        lantern_process::async_command(program).args(signing_in).args(arguments).spawn().unwrap()
    }

    pub async fn retain(&self, topic: &str, payload: impl ToString) {
        Output::of(
            self.client(
                "mosquitto_pub",
                &["-r", "-q", "1", "-t", topic, "-m", &payload.to_string()],
            ),
        )
        .await
        .success();
    }

    /// What devices are told from now on.
    pub async fn commands(&self) -> Commands {
        self.retain("z/marker/set", "here").await;
        let mut process = self.client("mosquitto_sub", &["-v", "-t", "z/+/set"]);
        let mut commands = Commands {
            lines: BufReader::new(process.stdout.take().unwrap()).lines(),
            _process: process,
        };
        assert_eq!(commands.next().await, "z/marker/set here");
        commands
    }
}

pub struct Commands {
    lines: Lines<BufReader<ChildStdout>>,
    _process: Child,
}

impl Commands {
    pub async fn next(&mut self) -> String {
        timeout(PATIENCE, self.lines.next_line()).await.unwrap().unwrap().unwrap()
    }
}
