//! Settings, paths and data files.

pub mod backend;
pub mod catalogue;
pub mod data;
pub mod desktop;
mod editing;
mod environment;
pub mod house;
mod paths;
pub mod saved;
mod settings;

use std::path::{Path, PathBuf};
use std::{fs, io};

pub use environment::Environment;
pub use paths::{Paths, create_private_folder, lock_beside, write_private};
pub use settings::*;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("Line {line} of {} is wrong ({cause}); correct or remove that line.", path.display())]
    Syntax { path: PathBuf, line: usize, cause: String },
    #[error("{0}")]
    Invalid(String),
    #[error(transparent)]
    File(#[from] FileError),
}

/// A file that could not be read or written, with the likely fix.
#[derive(Debug, thiserror::Error)]
#[error("Cannot use {} ({cause}); {}.", path.display(), fix(cause))]
pub struct FileError {
    pub path: PathBuf,
    pub cause: io::Error,
}

fn fix(cause: &io::Error) -> &'static str {
    match cause.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
            "the disk is full, so free some space and try again"
        }
        io::ErrorKind::InvalidData => "save it as UTF-8",
        _ => "check the path and its permissions",
    }
}

impl From<FileError> for lantern_protocol::Problem {
    fn from(error: FileError) -> Self {
        Self::new(lantern_protocol::Code::Storage, error)
    }
}

impl From<Error> for lantern_protocol::Problem {
    fn from(error: Error) -> Self {
        match error {
            Error::File(error) => error.into(),
            wrong => Self::new(lantern_protocol::Code::BadRequest, wrong),
        }
    }
}

/// Names the file in an I/O error.
pub trait AtPath<T> {
    fn at(self, path: &Path) -> Result<T, FileError>;
}

impl<T> AtPath<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T, FileError> {
        self.map_err(|cause| FileError { path: path.to_owned(), cause })
    }
}

/// Everything that the user has told Lantern about how to run.
#[derive(Clone, Debug)]
pub struct Config {
    pub paths: Paths,
    pub settings: Settings,
    pub environment: Environment,
}

impl Settings {
    pub fn read(file: &Path) -> Result<Self, Error> {
        match fs::read_to_string(file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Self::parse("", file),
            read => Self::parse(&read.at(file)?, file),
        }
    }
}

impl Config {
    /// Reads `config.toml`. A new home is made, with a commented file to start from.
    pub fn load(environment: Environment) -> Result<Self, Error> {
        let paths = Paths::find(&environment)?;
        paths.create_home()?;
        let file = paths.config();
        if fs::symlink_metadata(&file).is_err() {
            // Only a convenience: a full disk must not stop `doctor` from saying so.
            write_private(&file, data::CONFIG_TEMPLATE).ok();
        }
        Ok(Self { settings: Settings::read(&file)?, paths, environment })
    }

    /// Zero asks the system for any free port.
    pub fn port(&self) -> Result<u16, Error> {
        let Some(port) = self.environment.get("LANTERN_PORT") else {
            return Ok(self.settings.port);
        };
        port.parse().map_err(|_| {
            Error::Invalid(format!("LANTERN_PORT is {port:?}; set it to a number up to 65535."))
        })
    }
}
