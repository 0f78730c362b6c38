//! One gateway for each home, and how other commands find it.

use std::fs::{self, File, TryLockError};
use std::time::Duration;

use lantern_config::{AtPath, FileError, Paths, write_private};
use tokio::time::sleep;

use crate::Error;

const RECHECK: Duration = Duration::from_millis(20);

/// Held while a gateway runs. The system releases it however the process ends.
pub struct Instance {
    _lock: File,
    paths: Paths,
}

impl Instance {
    pub async fn claim(paths: &Paths) -> Result<Self, Error> {
        // A command that is only looking holds the lock for an instant.
        for _ in 0..10 {
            if let Some(lock) = try_lock(paths, File::try_lock)? {
                fs::remove_file(paths.gateway_port()).ok();
                return Ok(Self { _lock: lock, paths: paths.clone() });
            }
            sleep(RECHECK).await;
        }
        Err(Error::AlreadyRunning)
    }

    pub fn publish(&self, port: u16) -> Result<(), FileError> {
        write_private(&self.paths.gateway_port(), port.to_string())
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        fs::remove_file(self.paths.gateway_port()).ok();
    }
}

/// The port of this home's gateway, if one is running.
pub async fn find_running(paths: &Paths) -> Result<Option<u16>, FileError> {
    for _ in 0..250 {
        if try_lock(paths, File::try_lock_shared)?.is_some() {
            break;
        }
        if let Some(port) =
            fs::read_to_string(paths.gateway_port()).ok().and_then(|p| p.parse().ok())
        {
            return Ok(Some(port));
        }
        // It is just starting.
        sleep(RECHECK).await;
    }
    Ok(None)
}

fn try_lock(
    paths: &Paths,
    lock: fn(&File) -> Result<(), TryLockError>,
) -> Result<Option<File>, FileError> {
    let path = paths.gateway_lock();
    let file = File::create(&path).at(&path)?;
    match lock(&file) {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(error).at(&path),
    }
}
