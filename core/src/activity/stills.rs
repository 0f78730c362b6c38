//! The timed stills. They can be written to the home, and nothing else can be done with one.

use std::path::PathBuf;

use jiff::Timestamp;
use lantern_config::{Paths, create_private_folder, write_private};
use lantern_protocol::{Code, Problem};

use super::Showing;
use super::timeline::not_watching;
use crate::forgetting::remove;
use crate::{Assistant, files, locked};

const KEPT: usize = 200;

/// It gives its bytes to nobody, so it cannot become a `Picture` or any part of a prompt.
pub struct Still(Vec<u8>);

impl Still {
    pub fn of_jpeg(bytes: Vec<u8>) -> Result<Self, Problem> {
        jpeg(bytes).map(Self)
    }
}

pub(super) fn jpeg(bytes: Vec<u8>) -> Result<Vec<u8>, Problem> {
    let jpeg = Some(bytes).filter(|bytes| bytes.starts_with(b"\xff\xd8\xff"));
    jpeg.ok_or_else(|| Problem::new(Code::BadRequest, "The body is not a JPEG; send one."))
}

/// Newest first.
fn all(paths: &Paths) -> Vec<(Timestamp, PathBuf)> {
    let dated = files::walk(&paths.stills()).flatten().filter_map(|still| {
        let time = still.file_name().to_str()?.strip_suffix(".jpg")?.parse().ok()?;
        Some((Timestamp::from_millisecond(time).ok()?, still.into_path()))
    });
    let mut stills: Vec<_> = dated.collect();
    stills.sort_by(|a, b| b.cmp(a));
    stills
}

pub(super) fn remove_taken(
    paths: &Paths,
    is_lost: impl Fn(Timestamp) -> bool,
) -> Result<(), Problem> {
    all(paths).iter().filter(|(at, _)| is_lost(*at)).try_for_each(|(_, path)| remove(path))
}

impl Assistant {
    /// When each was taken, newest first.
    pub fn stills(&self) -> impl Iterator<Item = Timestamp> + use<> {
        all(&self.paths).into_iter().map(|(at, _)| at)
    }

    /// Only while the timeline has a window in front.
    pub fn keep_still(&self, Still(bytes): Still) -> Result<(), Problem> {
        let present = locked(&self.activity.present);
        if !self.controls.is_watching()
            || present.span.as_ref().is_none_or(|span| span.state != Showing::Window)
        {
            return Err(not_watching());
        }
        create_private_folder(&self.paths.stills())?;
        write_private(&self.paths.still(self.clock.now().timestamp().as_millisecond()), bytes)?;
        all(&self.paths).iter().skip(KEPT).try_for_each(|(_, path)| remove(path))
    }
}
