//! A reply in Lantern's own words, and what the next message may answer in it.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::model::Call;
use crate::store::Matter;
use crate::tools::KEEP;
use crate::wording::say;

/// Bytes at the end of a question that say nothing of what it asks: "Shall I go ahead?"
pub const LAST_WORDS: usize = 18;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Script {
    pub text: String,
    pub offers: Vec<Offer>,
    /// It quotes notes, so a model sees it only if it may see those.
    pub is_private: bool,
    /// Set if it tells of the desktop.
    pub shows: Option<Matter>,
    /// Lantern spoke first.
    pub is_unprompted: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Offer {
    pub on_yes: Option<Order>,
    pub on_no: Option<Order>,
    /// A rule of the grammar, and the order that its slots complete or correct.
    pub on_answer: Option<(String, Order)>,
    /// A question of the interview.
    pub on_anything: Option<Order>,
}

/// A tool call that no model wrote.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Order {
    pub tool: String,
    pub arguments: Value,
}

impl Script {
    pub fn saying(text: String) -> Self {
        Self { text, ..Self::default() }
    }

    pub fn add(&mut self, sentence: &str) {
        self.text.extend([if self.text.is_empty() { "" } else { " " }, sentence]);
    }

    /// The answers that a client may offer as buttons.
    pub fn choices(&self) -> Vec<String> {
        match self.offers.last() {
            Some(Offer { on_yes: Some(order), .. }) if order.tool == KEEP => {
                vec![say!(choice_keep), say!(choice_no)]
            }
            Some(Offer { on_yes: Some(_), .. }) => vec![say!(choice_yes), say!(choice_no)],
            Some(Offer { on_anything: Some(_), .. }) => vec![say!(choice_skip)],
            _ => Vec::new(),
        }
    }

    /// Whether a reply that got this far has said all that a yes would agree to.
    pub fn is_heard_in(&self, reply: &str) -> bool {
        let end = self.text.floor_char_boundary(self.text.len().saturating_sub(LAST_WORDS));
        reply.contains(self.text.get(..end).unwrap_or_default().trim_end_matches(['.', ' ']))
    }
}

impl Offer {
    pub fn of(order: Order) -> Self {
        Self { on_yes: Some(order), ..Self::default() }
    }

    pub fn asking(rule: &str, order: Order) -> Self {
        Self { on_answer: Some((rule.into(), order)), ..Self::default() }
    }
}

impl Order {
    pub fn new(tool: &str, arguments: impl Serialize) -> Self {
        let mut arguments = json!(arguments);
        arguments
            .as_object_mut()
            .into_iter()
            .for_each(|fields| fields.retain(|_, value| !value.is_null()));
        Self { tool: tool.into(), arguments }
    }

    pub fn into_call(self) -> Call {
        Call { id: String::new(), name: self.tool, arguments: self.arguments }
    }
}
