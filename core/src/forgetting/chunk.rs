//! Forgetting one passage of the index, by removing it from where it came from.

use std::collections::HashSet;

use lantern_protocol::{Code, Excerpt, Problem};

use super::Forgetting;
use super::units::{self, Lost};
use crate::Assistant;
use crate::library::trash;
use crate::memory::sources::{Origin, read_note};
use crate::memory::{PassageId, passages};
use crate::text::{visible, without_keys};

impl Assistant {
    /// Only if it still has the text that was `seen`. A passage of a conversation takes its whole turn.
    pub fn forget_chunk(&self, id: PassageId, seen: &str) -> Result<(), Problem> {
        let changed = || {
            Problem::new(
                Code::Conflict,
                "That passage has changed, so nothing was forgotten; look again.",
            )
        };
        let chunk = self.memory.chunk(id)?.filter(|own| own.text == seen).ok_or_else(changed)?;
        let mut plan = Forgetting::default();
        match chunk.origin {
            Origin::Turn(turn) => {
                plan.add_turn(&self.store.turn(turn)?.ok_or_else(changed)?, &mut HashSet::new())
            }
            Origin::File(name) => {
                let path = self.paths.home.join(&name);
                let text = read_note(&self.paths, &path)?;
                let is_it =
                    |own: &passages::Passage| without_keys(&visible(own.text), &self.keys) == seen;
                // The same words may stand twice.
                let mut alike: Vec<_> = passages::split(&text)
                    .into_iter()
                    .enumerate()
                    .filter(|own| is_it(&own.1))
                    .collect();
                alike.sort_by_key(|(place, _)| place.abs_diff(chunk.position));
                let range = &alike.first().ok_or_else(changed)?.1.range;
                let units = units::split(&text);
                let lost = |is_in_place: bool| {
                    let within = units.iter().filter(|unit| range.contains(&unit.range.start));
                    within
                        .map(|unit| Lost {
                            heading: unit.heading.into(),
                            excerpt: Excerpt { path: name.clone(), text: unit.text.into() },
                            start: is_in_place.then_some(unit.range.start),
                        })
                        .collect()
                };
                let copies = trash::all_files(&self.paths)
                    .filter(|copy| copy.ends_with(&name) && !copy.is_symlink());
                plan.passages.extend(copies.map(|copy| (copy, lost(false))));
                plan.passages.insert(path, lost(true));
            }
        }
        plan.carry_out(self)
    }
}
