use std::fs::{DirBuilder, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use directories::BaseDirs;

use crate::{AtPath, Environment, Error, FileError};

#[derive(Clone, Debug)]
pub struct Paths {
    /// Everything personal.
    pub home: PathBuf,
    /// Downloaded models, shared by all homes.
    pub models: PathBuf,
}

impl Paths {
    pub fn find(environment: &Environment) -> Result<Self, Error> {
        let folder = |variable: &str, default: fn(BaseDirs) -> PathBuf| {
            let chosen = environment.get(variable).map(expand_tilde);
            let folder = chosen.or_else(|| BaseDirs::new().map(default)).ok_or_else(|| {
                Error::Invalid(format!("This user has no home folder; set {variable}."))
            })?;
            Ok::<_, Error>(std::path::absolute(&folder).at(&folder)?)
        };
        Ok(Self {
            home: folder("LANTERN_HOME", |base| base.data_dir().join("lantern"))?,
            models: folder("LANTERN_MODELS", |base| base.cache_dir().join("lantern/models"))?,
        })
    }

    pub(crate) fn create_home(&self) -> Result<(), FileError> {
        create_private_folder(&self.home)
    }

    /// A path from `config.toml`, where a relative one starts at the home.
    pub fn resolve(&self, setting: &str) -> PathBuf {
        self.home.join(expand_tilde(setting))
    }

    pub fn config(&self) -> PathBuf {
        self.home.join("config.toml")
    }

    pub fn database(&self) -> PathBuf {
        self.home.join("lantern.db")
    }

    /// Made from the files and the database, and can be made again.
    pub fn index(&self) -> PathBuf {
        self.home.join("index.db")
    }

    pub fn persona(&self) -> PathBuf {
        self.home.join("persona")
    }

    pub fn memory(&self) -> PathBuf {
        self.home.join("memory")
    }

    pub fn notes(&self) -> PathBuf {
        self.home.join("kb")
    }

    /// Among the notes, since those may be on another disk.
    pub fn trash(&self) -> PathBuf {
        self.notes().join(".lantern-trash")
    }

    pub fn widgets(&self) -> PathBuf {
        self.home.join("widgets")
    }

    pub fn stills(&self) -> PathBuf {
        self.home.join("stills")
    }

    pub fn still(&self, millisecond: i64) -> PathBuf {
        self.stills().join(format!("{millisecond}.jpg"))
    }

    pub fn keys(&self) -> PathBuf {
        self.home.join("keys.toml")
    }

    pub fn outbound_log(&self) -> PathBuf {
        self.home.join("outbound.log")
    }

    pub fn token(&self) -> PathBuf {
        self.home.join("token")
    }

    pub fn identity_key(&self) -> PathBuf {
        self.home.join("identity.key")
    }

    pub fn paired_devices(&self) -> PathBuf {
        self.home.join("devices.json")
    }

    pub fn browsers(&self) -> PathBuf {
        self.home.join("browsers.json")
    }

    /// On a satellite, the hub that it is paired with.
    pub fn membership(&self) -> PathBuf {
        self.home.join("satellite.json")
    }

    pub fn gateway_lock(&self) -> PathBuf {
        self.home.join("gateway.lock")
    }

    pub fn gateway_port(&self) -> PathBuf {
        self.home.join("gateway.port")
    }

    pub fn orb_lock(&self) -> PathBuf {
        self.home.join("orb.lock")
    }

    /// The orb's size and place.
    pub fn orb(&self) -> PathBuf {
        self.home.join("orb.json")
    }

    /// How the user says the wake word.
    pub fn voiceprint(&self) -> PathBuf {
        self.home.join("wake.voiceprint")
    }

    pub fn prompt_cache(&self) -> PathBuf {
        self.home.join("prompt-cache")
    }
}

fn expand_tilde(path: &str) -> PathBuf {
    match (path.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    }
}

/// Replaces a file whole or not at all. Only this user can read it.
pub fn write_private(path: &Path, content: impl AsRef<[u8]>) -> Result<(), FileError> {
    let mut options = AtomicWriteFile::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut file = options.open(path).at(path)?;
    file.write_all(content.as_ref()).and_then(|()| file.commit()).at(path)
}

pub fn create_private_folder(path: &Path) -> Result<(), FileError> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path).at(path)
}

/// Waits until no other thread or process is working on `path`. Dropping the file lets go.
pub fn lock_beside(path: &Path) -> Result<File, FileError> {
    let lock = path.with_added_extension("lock");
    File::create(&lock).and_then(|file| file.lock().map(|()| file)).at(&lock)
}
