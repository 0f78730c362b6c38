//! Makes one thing to say out of the notices that are waiting.

use jiff::ZonedDateTime;
use serde_json::json;

use super::{Kind, Notice, NoticeId, Stage};
use crate::script::{Offer, Order, Script};
use crate::store::{Error, Store};
use crate::wording::{self, FEW, few, say};

#[derive(Default)]
pub struct Bulletin {
    pub script: Script,
    /// What is said again and again until it is stopped.
    pub ring: String,
    heard: Vec<NoticeId>,
    mentioned: Vec<NoticeId>,
}

impl Bulletin {
    /// Unless it `is_wanted`, a routine that is no longer fresh is offered and not played.
    pub fn of(mut notices: Vec<Notice>, now: &ZonedDateTime, is_wanted: bool) -> Self {
        let (mut bulletin, time) = (Self::default(), now.timestamp());
        bulletin.script.is_private = true;
        // Of a reminder that came many times, the last says it all.
        let mut seen = std::collections::HashSet::new();
        notices.reverse();
        let repeats = notices.extract_if(.., |own| {
            (own.is_plain || own.output.is_none()) && !seen.insert(own.routine.clone())
        });
        bulletin.heard.extend(repeats.map(|notice| notice.id));
        notices.sort_by_key(|notice| (!notice.is_fresh(time), notice.due));
        let is_offered = |notice: &mut Notice| {
            !is_wanted && notice.kind == Kind::Routine && !notice.is_fresh(time)
        };
        let offered: Vec<_> = notices.extract_if(.., is_offered).collect();
        let mut rest = notices.split_off(notices.len().min(FEW));
        for notice in notices {
            bulletin.script.add(&notice.text(now));
            bulletin.heard.push(notice.id);
            if notice.is_plain && notice.is_fresh(time) && notice.kind != Kind::Reminder {
                bulletin.ring.extend([" ", &notice.text(now)]);
            }
        }
        let question = match (rest.is_empty(), offered.is_empty()) {
            (true, true) => return bulletin,
            (true, false) => {
                let item = |own: &Notice| {
                    say!(due, title = own.title, when = wording::moment(own.due, now))
                };
                say!(offer_missed, items = few(offered.iter().map(item), 2, "and"))
            }
            (false, _) => say!(offer_rest, count = rest.len() + offered.len()),
        };
        rest.extend(offered);
        bulletin.mentioned = rest.iter().map(|notice| notice.id).collect();
        bulletin.script.add(&question);
        bulletin
            .script
            .offers
            .push(Offer::of(Order::new("inbox", json!({ "notices": bulletin.mentioned }))));
        bulletin
    }

    pub fn notices(&self) -> impl Iterator<Item = NoticeId> {
        self.heard.iter().chain(&self.mentioned).copied()
    }

    /// It has reached the user.
    pub fn settle(&self, store: &Store) -> Result<(), Error> {
        store.write(|ledger| {
            ledger.advance_notices(&self.heard, Stage::Heard)?;
            ledger.advance_notices(&self.mentioned, Stage::Mentioned)
        })
    }
}
