//! Phonemes from espeak-ng. It is GPL, so it runs as a process of its own, kept warm.

use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout};
use std::sync::LazyLock;

use regex::Regex;

use crate::Error;

/// Phonemes that no word has, sent after each clause to mark the end of its answer.
const MARKER: &str = "[[p_p_k_k]]";
/// espeak-ng reads a line of under 1,000 bytes.
const LINE_CHARS: usize = 240;

/// espeak-ng drops punctuation, and the voice needs it for its tune.
static CLAUSE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?s)(.+?)(?:([,;:.!?])[.!?"')”’]*(?:\s+|$)|([，、。！？])|$)"#)
        .expect("the pattern is valid")
});
/// It notes a change of language, such as "(en)", among the phonemes.
static LANGUAGE_NOTE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\([a-z-]+\)").expect("the pattern is valid"));

pub struct Espeak {
    program: PathBuf,
    voice: String,
    process: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    marker: String,
}

impl Espeak {
    pub fn start(program: &Path, voice: &str) -> Result<Self, Error> {
        Self::spawn(program, voice).map_err(|error| Error::Espeak(error.to_string()))
    }

    fn spawn(program: &Path, voice: &str) -> io::Result<Self> {
        let mut command = lantern_process::command(program);
        // It makes the sound even when quiet, so the fastest speech is the least work.
        let mut process =
            command.args(["-q", "--ipa", "-b", "1", "-s", "449", "-v", voice]).spawn()?;
        let pipes = process.stdin.take().zip(process.stdout.take());
        let (input, output) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        let (program, output) = (program.into(), BufReader::new(output));
        let mut espeak =
            Self { program, voice: voice.into(), process, input, output, marker: String::new() };
        writeln!(espeak.input, "{MARKER}").ok();
        espeak.marker = espeak.read_line()?;
        Ok(espeak)
    }

    pub fn phonemes(&mut self, text: &str) -> Result<String, Error> {
        self.convert(text).or_else(|_| {
            *self = Self::start(&self.program, &self.voice)?;
            self.convert(text).map_err(|error| Error::Espeak(error.to_string()))
        })
    }

    fn convert(&mut self, text: &str) -> io::Result<String> {
        // Brackets and control characters would be commands to espeak-ng.
        let text = text.replace(|c: char| c.is_control() || "[]".contains(c), " ");
        let mut clauses = Vec::new();
        for clause in CLAUSE.captures_iter(&text) {
            let words = self.ask(&clause[1])?;
            let mark = match clause.get(2).or(clause.get(3)).map_or("", |mark| mark.as_str()) {
                "，" | "、" => ",",
                "。" => ".",
                "！" => "!",
                "？" => "?",
                mark => mark,
            };
            if !words.is_empty() {
                clauses.push(words + mark);
            }
        }
        Ok(clauses.join(" "))
    }

    fn ask(&mut self, clause: &str) -> io::Result<String> {
        let mut answer = Vec::new();
        for line in clause.chars().collect::<Vec<_>>().chunks(LINE_CHARS) {
            self.input.write_all(format!("{}\n{MARKER}\n", String::from_iter(line)).as_bytes())?;
            while let Some(line) = Some(self.read_line()?).filter(|line| *line != self.marker) {
                answer.extend(
                    LANGUAGE_NOTE.replace_all(&line, "").split_whitespace().map(String::from),
                );
            }
        }
        Ok(answer.join(" "))
    }

    fn read_line(&mut self) -> io::Result<String> {
        let mut line = Vec::new();
        match self.output.read_until(b'\n', &mut line)? {
            0 => {
                Err(io::Error::other(format!("it ended, and may lack the voice {:?}", self.voice)))
            }
            _ => Ok(String::from_utf8_lossy(&line).into()),
        }
    }
}

impl Drop for Espeak {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}
