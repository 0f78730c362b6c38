//! Whether a call runs, asks first, or is refused. Nothing that a model writes has a say.

use lantern_config::{Tools, Trust};
use lantern_protocol::{Risk, Rule, ThreadOptions};

use super::{Author, Job, Reach};

pub struct Standing<'a> {
    pub settings: &'a Tools,
    pub options: &'a ThreadOptions,
    /// The model has read text that the owner did not say.
    pub tainted: bool,
    pub awaits_plan: bool,
    pub author: Author,
    /// It is a routine's turn.
    pub is_unattended: bool,
}

pub fn rule_for(name: &str, reach: Reach, job: &Job, standing: &Standing) -> Rule {
    let must_ask = standing.awaits_plan
        || job.is_guarded
        || matches!(reach, Reach::ChangesPersona | Reach::Proposes | Reach::Plans)
        || job.removes.iter().any(|lost| lost.path.starts_with("persona/"))
        || (reach == Reach::SendsOut && standing.tainted && !job.from_owner);
    // Trust is in the model. The owner's own words need none, and a routine was kept to be run.
    let trust = match standing.settings.trust {
        _ if standing.author != Author::Model => Trust::Yolo,
        Trust::Careful if standing.is_unattended => Trust::Balanced,
        trust => trust,
    };
    match by_settings(name, job.risk, trust, standing.settings, standing.options) {
        Rule::Allow if must_ask => Rule::Ask,
        rule => rule,
    }
}

/// A denial always wins. Then comes the thread's switch, the tool's own rule, and the trust level.
pub(super) fn by_settings(
    name: &str,
    risk: Risk,
    trust: Trust,
    settings: &Tools,
    options: &ThreadOptions,
) -> Rule {
    let asks_from = match trust {
        Trust::Careful => Risk::Safe,
        Trust::Balanced => Risk::Sensitive,
        Trust::Yolo => Risk::Destructive,
    };
    match (settings.rules.get(name), options.dangerous.filter(|_| risk == Risk::Destructive)) {
        (Some(Rule::Deny), _) => Rule::Deny,
        (_, Some(rule)) | (Some(&rule), None) => rule,
        (None, None) if risk >= asks_from => Rule::Ask,
        (None, None) => Rule::Allow,
    }
}
