//! The devices that are paired with this hub, and the codes that pair more.

use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use lantern_config::{Paths, write_private};
use lantern_protocol::limits::{DEVICES, GUESSES};
use lantern_protocol::{Code, Device, Grant, PairRequest, Problem};
use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use crate::{Error, PairingCode, Throttle, Token, check_label, hashed, random, read_json};

/// A newer code than these many pushes the oldest out.
const OPEN_CODES: usize = 16;

#[derive(Clone, Serialize, Deserialize)]
pub struct Member {
    #[serde(flatten)]
    pub device: Device,
    token_sha256: String,
    #[serde(skip)]
    pub revoked: CancellationToken,
}

pub struct Devices {
    path: PathBuf,
    roll: Mutex<Roll>,
    guesses: Throttle<IpAddr>,
}

struct Roll {
    members: Vec<Member>,
    /// Each with its end. They are never on disk.
    invited: Vec<(PairingCode, Grant, Instant)>,
}

impl Devices {
    pub const CODE_LIFE: Duration = Duration::from_secs(300);

    pub fn load(paths: &Paths) -> Result<Self, Error> {
        let path = paths.paired_devices();
        let roll = Roll { members: read_json(&path)?.unwrap_or_default(), invited: Vec::new() };
        Ok(Self { path, roll: roll.into(), guesses: Throttle::new(GUESSES) })
    }

    pub fn invite(
        &self,
        grant: Grant,
        fingerprint: &str,
        now: Instant,
    ) -> Result<PairingCode, Problem> {
        grant.name.iter().try_for_each(|name| check_label("name", name))?;
        grant.room.iter().try_for_each(|room| check_label("room", room))?;
        if grant.scopes.0.is_empty() {
            return Err(Problem::new(
                Code::BadRequest,
                "A device needs a scope; give it talk at least.",
            ));
        }
        let (code, mut roll) = (PairingCode::new(fingerprint)?, self.roll());
        if roll.members.len() >= DEVICES {
            return Err(Problem::new(
                Code::Conflict,
                format!("{DEVICES} devices are paired; revoke one first."),
            ));
        }
        roll.invited.insert(0, (code.clone(), grant, now + Self::CODE_LIFE));
        roll.invited.truncate(OPEN_CODES);
        Ok(code)
    }

    /// A code works once.
    pub fn pair(
        &self,
        request: PairRequest,
        from: IpAddr,
        (now, date): (Instant, Timestamp),
    ) -> Result<(Device, Token), Problem> {
        request.name.iter().try_for_each(|name| check_label("name", name))?;
        self.guesses.spend(from, now)?;
        let (offered, mut roll) = (request.code.parse().ok(), self.roll());
        roll.invited.retain(|(.., end)| now < *end);
        let place =
            offered.and_then(|offered| roll.invited.iter().position(|own| own.0.is(&offered)));
        let wrong =
            "That code is wrong, used or too old; run `lantern pair` on the hub for a new one.";
        let place = place.ok_or_else(|| Problem::new(Code::Unauthorized, wrong))?;
        self.guesses.refund(from);

        let (Grant { name, room, scopes }, token) =
            (roll.invited[place].1.clone(), Token::random()?);
        let name = name.or(request.name).or(room.clone()).unwrap_or_else(|| "Device".into());
        let device = Device {
            id: hex::encode(random::<4>()?),
            name,
            room,
            scopes,
            paired_at: format!("{date:.0}"),
        };
        let token_sha256 = hashed(token.secret().expose_secret());
        let member =
            Member { device: device.clone(), token_sha256, revoked: CancellationToken::new() };
        let members = [&roll.members[..], &[member]].concat();
        self.save(&members)?;
        roll.members = members;
        roll.invited.remove(place);
        Ok((device, token))
    }

    pub fn holder_of(&self, token: &str) -> Option<Member> {
        let hash = hashed(token);
        self.roll().members.iter().find(|member| member.token_sha256 == hash).cloned()
    }

    pub fn list(&self) -> Vec<Device> {
        self.roll().members.iter().map(|member| member.device.clone()).collect()
    }

    pub fn revoke(&self, id: &str) -> Result<(), Problem> {
        let mut roll = self.roll();
        let (gone, kept): (Vec<_>, Vec<_>) =
            roll.members.iter().cloned().partition(|member| member.device.id == id);
        let unknown = || {
            Problem::new(
                Code::NotFound,
                "There is no such device; `lantern devices` lists their IDs.",
            )
        };
        let gone = gone.first().ok_or_else(unknown)?;
        self.save(&kept)?;
        roll.members = kept;
        gone.revoked.cancel();
        Ok(())
    }

    fn save(&self, members: &[Member]) -> Result<(), Problem> {
        Ok(write_private(&self.path, format!("{:#}\n", serde_json::json!(members)))?)
    }

    fn roll(&self) -> MutexGuard<'_, Roll> {
        self.roll.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[test]
fn a_code_works_once_for_five_minutes_and_guessing_is_slowed() {
    let home = tempfile::tempdir().unwrap();
    let (devices, start) =
        (Devices::load(&crate::tests::config(&home).paths).unwrap(), Instant::now());
    let invite =
        || devices.invite(serde_json::from_str("{}").unwrap(), "hub", start).unwrap().to_string();
    let pair = |code: &str, from: u8, second| {
        let when = (start + Duration::from_secs(second), Timestamp::UNIX_EPOCH);
        let paired = devices.pair(
            PairRequest { code: code.into(), name: None },
            [10, 0, 0, from].into(),
            when,
        );
        paired.err().map(|problem| problem.code)
    };
    let [first, second, third] = [(); 3].map(|()| invite());
    (0..5).for_each(|_| assert_eq!(pair("0000-0000-0000", 1, 0), Some(Code::Unauthorized)));
    assert_eq!(pair(&first, 1, 59), Some(Code::RateLimited));
    assert_eq!([pair(&first, 2, 59), pair(&first, 2, 59)], [None, Some(Code::Unauthorized)]);
    assert_eq!(pair(&second, 1, 60), None);
    assert_eq!(pair(&third, 1, 300), Some(Code::Unauthorized));
}
