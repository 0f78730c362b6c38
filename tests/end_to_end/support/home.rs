//! Runs the built program in a home of its own.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use lantern_net::{Method, Net, Purpose, Response};
use lantern_protocol::{SampleRate, pcm};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStderr, Command};
use tokio::sync::OnceCell;
use tokio::time::timeout;

use super::PATIENCE;
use super::model::Model;

pub const TOKEN: &str = "test-token";
const VOICE: &str = "rhasspy/piper-voices/en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx";

/// The models that users get, fetched once and kept from run to run.
pub fn models_folder() -> PathBuf {
    let kept = || Path::new(env!("CARGO_TARGET_TMPDIR")).join("models");
    std::env::var_os("LANTERN_MODELS").map_or_else(kept, Into::into)
}

pub struct Home {
    folder: tempfile::TempDir,
    variables: HashMap<String, String>,
    /// The command that its programs are started through.
    pub launcher: Vec<String>,
}

pub struct Output {
    pub succeeded: bool,
    pub stdout: String,
    pub stderr: String,
}

impl Home {
    /// With the speech models in place, and no language model.
    pub async fn new() -> Self {
        static SET_UP: OnceCell<()> = OnceCell::const_new();
        SET_UP
            .get_or_init(async || drop(Self::bare().fetching(&["setup", "--speech-only"]).await))
            .await;
        // Nothing listens there, so no test can start the large download by accident.
        let home = Self::bare().with("HF_ENDPOINT", "http://127.0.0.1:1");

        // Without its randomness, the voice says a sentence the same way in every run.
        let voice = models_folder().join(VOICE);
        let mut description: Value =
            fs::read_to_string(voice.with_added_extension("json")).unwrap().parse().unwrap();
        description["inference"] = json!({ "noise_scale": 0, "length_scale": 1, "noise_w": 0 });
        fs::write(home.path("steady.onnx.json"), description.to_string()).unwrap();
        std::os::unix::fs::symlink(voice, home.path("steady.onnx")).unwrap();
        home.configured("")
    }

    pub async fn answered_by(model: &Model) -> Self {
        Self::new().await.with("LANTERN_LLM_URL", &model.url).with("LANTERN_LLM_MODEL", "scripted")
    }

    /// Lets it reach the real hub.
    pub fn online(mut self) -> Self {
        self.variables.remove("HF_ENDPOINT");
        self
    }

    fn bare() -> Self {
        let home = Self {
            folder: tempfile::tempdir().unwrap(),
            variables: HashMap::new(),
            launcher: Vec::new(),
        };
        let folder = home.path("").display().to_string();
        home.with("LANTERN_HOME", &folder)
            .with("LANTERN_MODELS", models_folder().to_str().unwrap())
            .with("LANTERN_PORT", "0")
            .with("DISPLAY", "")
            .with("LANTERN_TOKEN", TOKEN)
            // Keeps the tests away from the keychain of whoever runs them.
            .with("DBUS_SESSION_BUS_ADDRESS", &format!("unix:path={folder}/bus"))
            .with("DBUS_SYSTEM_BUS_ADDRESS", &format!("unix:path={folder}/bus"))
            .with("WAYLAND_DISPLAY", "")
            .with("LANTERN_LLM_URL", "")
            .with("LANTERN_LLM_MODEL", "")
    }

    pub fn with(mut self, variable: &str, value: &str) -> Self {
        self.variables.insert(variable.into(), value.into());
        self
    }

    pub fn configured(self, settings: &str) -> Self {
        let voice = if settings.contains("[speaking]") {
            ""
        } else {
            "\n[speaking]\nvoice = 'steady.onnx'"
        };
        fs::write(self.path("config.toml"), [settings, voice].concat()).unwrap();
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub async fn json(&self, arguments: &[&str]) -> Value {
        self.run(&[arguments, &["--json"]].concat()).await.success().parse().unwrap()
    }

    /// The files of the home that hold this text, as `grep` lists them.
    pub async fn files_holding(&self, text: &str) -> String {
        Output::of(self.program("grep", &["-rli", text, "."]).spawn().unwrap()).await.stdout
    }

    /// Runs `program` in the home's folder, with the home's variables.
    pub fn program(&self, program: &str, arguments: &[&str]) -> Command {
        let mut words = self.launcher.iter().map(String::as_str).chain([program]);
        let mut command = lantern_process::async_command(words.next().unwrap());
        command
            .args(words)
            .args(arguments)
            .envs(&self.variables)
            .current_dir(self.path(""))
            .stderr(Stdio::piped());
        command
    }

    pub fn spawn(&self, arguments: &[&str]) -> Child {
        self.program(env!("CARGO_BIN_EXE_lantern"), arguments).spawn().unwrap()
    }

    pub async fn run(&self, arguments: &[&str]) -> Output {
        self.run_with_input(arguments, "").await
    }

    pub async fn run_with_input(&self, arguments: &[&str], input: &str) -> Output {
        let mut child = self.spawn(arguments);
        child.stdin.take().unwrap().write_all(input.as_bytes()).await.ok();
        timeout(PATIENCE, Output::of(child)).await.unwrap()
    }

    /// With no limit on the time, since it may download models.
    pub async fn fetching(&self, arguments: &[&str]) -> String {
        Output::of(self.spawn(arguments)).await.success()
    }

    /// Runs one of the system's programs, which `scripts/test` installs.
    pub async fn tool(&self, program: &str, arguments: &str) -> String {
        let child = self.program(program, &arguments.split(' ').collect::<Vec<_>>()).spawn();
        Output::of(child.unwrap_or_else(|error| panic!("{program}: {error}"))).await.success()
    }

    /// Runs a program of the Python that has the packages of `tests/peers`.
    pub async fn python(&self, program: &str, arguments: &[&str]) -> String {
        let folder = std::env::var("LANTERN_TEST_PYTHON").expect("run the tests with scripts/test");
        let child = self.program(&format!("{folder}/bin/{program}"), arguments).spawn().unwrap();
        timeout(3 * PATIENCE, Output::of(child)).await.unwrap().success()
    }

    pub async fn serve(&self) -> Server {
        Server::watching(self.spawn(&["serve"])).await
    }

    /// What Whisper hears in sound at 16 kHz.
    pub async fn hear(&self, sound: &[f32]) -> String {
        lantern_audio::file::write_wav(&self.path("heard.wav"), sound, SampleRate::HEARING)
            .unwrap();
        self.run(&["transcribe", "heard.wav"]).await.success()
    }
}

impl Output {
    pub async fn of(child: Child) -> Self {
        let output = child.wait_with_output().await.unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            succeeded: output.status.success(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    #[track_caller]
    pub fn success(self) -> String {
        assert!(self.succeeded, "{}{}", self.stdout, self.stderr);
        self.stdout.trim().into()
    }

    /// Failed, and its last line says this.
    #[track_caller]
    pub fn assert_fails_with(&self, expected: &str) {
        let last = self.stderr.lines().last().unwrap_or_default();
        assert!(
            !self.succeeded && last.contains(expected),
            "{expected:?} is not in {:?}",
            self.stderr
        );
    }
}

pub struct Server {
    pub port: u16,
    pub process: Child,
    stderr: BufReader<ChildStderr>,
    pub log: String,
}

impl Server {
    pub fn starting(mut process: Child) -> Self {
        let stderr = BufReader::new(process.stderr.take().unwrap());
        Self { port: 0, process, stderr, log: String::new() }
    }

    /// Waits for the gateway that this process starts.
    pub async fn watching(process: Child) -> Self {
        let mut server = Self::starting(process);
        server.port =
            server.logged("Listening on").await.rsplit(':').next().unwrap().trim().parse().unwrap();
        server
    }

    /// Reads the log up to the next line that holds `text`.
    pub async fn logged(&mut self, text: &str) -> String {
        loop {
            let mut line = String::new();
            let read = timeout(PATIENCE, self.stderr.read_line(&mut line)).await;
            assert!(matches!(read, Ok(Ok(1..))), "{text:?} is not in {:?}", self.log);
            self.log.push_str(&line);
            if line.contains(text) {
                return line;
            }
        }
    }

    /// Stops it as a service manager would, and gives the whole log.
    pub async fn stop(mut self) -> String {
        let id = self.process.id().unwrap().to_string();
        lantern_process::async_command("kill").arg(id).status().await.unwrap();
        assert!(self.process.wait().await.unwrap().success());
        self.stderr.read_to_string(&mut self.log).await.unwrap();
        self.log
    }

    /// `route` is a method and a path.
    pub async fn send(&self, route: &str, headers: &[(&str, &str)], body: Vec<u8>) -> Response {
        let (method, path) = route.split_once(' ').unwrap();
        let url = format!("http://127.0.0.1:{}{path}", self.port).parse().unwrap();
        let method: Method = method.parse().unwrap();
        let net = Net::default();
        let request = net.send(Purpose::Gateway, method, url, |request| {
            headers
                .iter()
                .fold(request, |request, (name, value)| request.header(*name, *value))
                .body(body)
        });
        timeout(PATIENCE, request).await.unwrap().unwrap()
    }

    pub async fn as_owner(&self, route: &str, body: impl ToString) -> Response {
        self.with_token(TOKEN, route, body).await
    }

    pub async fn with_token(&self, token: &str, route: &str, body: impl ToString) -> Response {
        self.send(route, &[("authorization", &format!("Bearer {token}"))], body.to_string().into())
            .await
    }

    /// Gives a new device's token.
    pub async fn pair(&self, scopes: &[&str]) -> String {
        let (_, invitation) = self.json("POST /devices/codes", json!({ "scopes": scopes })).await;
        let request = json!({ "code": invitation["code"] }).to_string();
        let paired: Value =
            self.send("POST /pair", &[], request.into()).await.json().await.unwrap();
        paired["token"].as_str().unwrap().into()
    }

    pub async fn json(&self, route: &str, body: impl ToString) -> (u16, Value) {
        let response = self.as_owner(route, body).await;
        (response.status().as_u16(), response.json().await.unwrap_or_default())
    }

    pub async fn get(&self, path: &str) -> Value {
        let (status, body) = self.json(&format!("GET {path}"), "").await;
        assert_eq!(status, 200, "{body}");
        body
    }
}

/// A person saying `text`, as Piper has it.
pub async fn speech(server: &Server, text: &str, rate: u32) -> Vec<f32> {
    let response =
        server.as_owner("POST /say", serde_json::json!({ "text": text, "rate": rate })).await;
    pcm::Decoder::default().decode(&response.error_for_status().unwrap().bytes().await.unwrap())
}
