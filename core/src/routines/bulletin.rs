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
    /// Each with where its words begin, and how far they take it.
    told: Vec<(usize, NoticeId, Stage)>,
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
        bulletin.told.extend(repeats.map(|notice| (0, notice.id, Stage::Heard)));
        notices.sort_by_key(|notice| (!notice.is_fresh(time), notice.due));
        let is_offered = |notice: &mut Notice| {
            !is_wanted && notice.kind == Kind::Routine && !notice.is_fresh(time)
        };
        let offered: Vec<_> = notices.extract_if(.., is_offered).collect();
        let mut rest = notices.split_off(notices.len().min(FEW));
        for notice in notices {
            bulletin.told.push((bulletin.script.text.len(), notice.id, Stage::Heard));
            bulletin.script.add(&notice.text(now));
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
        let mentioned: Vec<_> = rest.iter().map(|notice| notice.id).collect();
        bulletin
            .told
            .extend(mentioned.iter().map(|id| (bulletin.script.text.len(), *id, Stage::Mentioned)));
        bulletin.script.add(&question);
        bulletin
            .script
            .offers
            .push(Offer::of(Order::new("inbox", json!({ "notices": mentioned }))));
        bulletin
    }

    pub fn notices(&self) -> impl Iterator<Item = NoticeId> {
        self.told.iter().map(|told| told.1)
    }

    /// This many bytes have reached the user. Someone who cuts in on a notice can ask for it again.
    pub fn settle(&self, store: &Store, heard: usize) -> Result<(), Error> {
        let mut begun = self.told.iter().filter(|told| told.0 < heard);
        store.write(|ledger| {
            begun.try_for_each(|(_, id, stage)| ledger.advance_notices(&[*id], *stage))
        })
    }
}
