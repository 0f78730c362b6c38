//! The record of every request that Lantern makes: when, where, why and how large, but never what.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::sync::Arc;

use lantern_config::{AtPath, Paths};
use lantern_core::Clock;
use lantern_net::{Net, Sending};
use lantern_protocol::{Outbound, Problem};
use serde_json::json;

/// At this size the log is set aside, in place of the one before.
const LOG_BYTES: u64 = 4 << 20;

pub fn recorded_net(paths: &Paths, clock: Arc<dyn Clock>) -> Net {
    let path = paths.outbound_log();
    Net::recording(move |Sending { purpose: why, to, is_local, bytes }| {
        if fs::metadata(&path).is_ok_and(|metadata| metadata.len() > LOG_BYTES) {
            fs::rename(&path, path.with_added_extension("old")).ok();
        }
        let at = format!("{:.0}", clock.now().timestamp());
        let line = format!("{}\n", json!(Outbound { at, to: to.into(), is_local, why, bytes }));
        let log = File::options().create(true).append(true).open(&path);
        if log.and_then(|mut log| log.write_all(line.as_bytes())).is_err() {
            tracing::warn!("A {why:?} request could not be recorded in outbound.log");
        }
    })
}

/// The latest, oldest first. A line that a full disk cut short is left out.
pub fn read(paths: &Paths, most: usize) -> Result<Vec<Outbound>, Problem> {
    let mut requests = Vec::new();
    for path in [paths.outbound_log(), paths.outbound_log().with_added_extension("old")] {
        let text = match fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => continue,
            read => read.at(&path)?,
        };
        let latest = text.lines().rev().filter_map(|line| serde_json::from_str(line).ok());
        requests.extend(latest.take(most - requests.len()));
    }
    requests.reverse();
    Ok(requests)
}
