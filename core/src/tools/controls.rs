//! Presence, the wake word, the voice's manner, and the clock.

use lantern_protocol::{PresenceChange, Risk, Scope};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Entry, Job, Reach, Refusal, Scene, Tool, entry};
use crate::Manner;
use crate::understanding::When;
use crate::wording::{self, say};

pub fn tools() -> Vec<Entry> {
    vec![
        entry::<SetPresence>(),
        entry::<SetWakeWord>(),
        entry::<SetVoice>(),
        entry::<TellTime>(),
        entry::<TellDate>(),
    ]
}

/// Pauses or resumes all that Lantern does on its own, or turns its light on or off.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SetPresence {
    #[schemars(with = "String", extend("enum" = ["pause", "resume", "watch", "stop_watching"]))]
    change: PresenceChange,
}

impl Tool for SetPresence {
    const NAME: &str = "set_presence";
    const RISK: Risk = Risk::Sensitive;
    const REACH: Reach = Reach::Reschedules;

    fn prepare(self, Scene { assistant, scopes, .. }: &Scene) -> Result<Job, Refusal> {
        if self.change == PresenceChange::Watch {
            scopes.require(Scope::Approve)?;
        }
        let intent = match self.change {
            PresenceChange::Watch => "turn my light on and watch",
            PresenceChange::StopWatching => "stop watching",
            PresenceChange::Pause => "pause, which silences every timer, alarm and routine",
            PresenceChange::Resume => "resume",
        };
        let assistant = assistant.clone();
        Ok(Self::blocking_job(intent.into(), move || assistant.change_presence(self.change)))
    }
}

/// No model may open a microphone.
#[derive(Deserialize, JsonSchema)]
struct SetWakeWord {
    on: bool,
}

impl Tool for SetWakeWord {
    const NAME: &str = "set_wake_word";
    const RISK: Risk = Risk::Safe;
    const REACH: Reach = Reach::Changes;
    const NEEDS: Scope = Scope::Talk;
    const IS_FOR_MODELS: bool = false;

    fn prepare(self, Scene { assistant, scopes, thread, .. }: &Scene) -> Result<Job, Refusal> {
        if self.on {
            scopes.require(Scope::Approve)?;
        }
        let intent = if self.on { "listen for my wake word" } else { "stop listening" };
        let (assistant, thread) = (assistant.clone(), thread.clone());
        if !self.on && scopes.are_a_guests() {
            return Ok(Self::job(intent.into(), async move {
                assistant.controls.unheard.send_replace(Some(thread));
                Ok(say!(not_listening_here))
            }));
        }
        Ok(Self::blocking_job(intent.into(), move || assistant.set_wake_word(self.on, None)))
    }
}

/// Changes how you sound.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SetVoice {
    change: VoiceChange,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum VoiceChange {
    Louder,
    Quieter,
    Slower,
    Faster,
    Usual,
}

impl Tool for SetVoice {
    const NAME: &str = "set_voice";
    const RISK: Risk = Risk::Safe;
    const REACH: Reach = Reach::Changes;

    fn prepare(self, Scene { assistant, .. }: &Scene) -> Result<Job, Refusal> {
        let (mut manner, assistant) = (assistant.controls.manner(), assistant.clone());
        match self.change {
            VoiceChange::Louder => manner.volume += 1,
            VoiceChange::Quieter => manner.volume -= 1,
            VoiceChange::Slower => manner.pace -= 1,
            VoiceChange::Faster => manner.pace += 1,
            VoiceChange::Usual => manner = Manner::default(),
        }
        if !manner.is_possible() {
            return Err(say!(voice_at_limit).into());
        }
        let said =
            if manner == Manner::default() { say!(voice_usual) } else { say!(voice_changed) };
        Ok(Self::blocking_job("change my voice".into(), move || {
            assistant.set_manner(manner).map(|()| said)
        }))
    }
}

#[derive(Deserialize, JsonSchema)]
struct TellTime {}

impl Tool for TellTime {
    const NAME: &str = "tell_time";
    const RISK: Risk = Risk::Safe;
    const REACH: Reach = Reach::Nothing;
    const NEEDS: Scope = Scope::Talk;
    const IS_FOR_MODELS: bool = false;

    fn prepare(self, Scene { assistant, .. }: &Scene) -> Result<Job, Refusal> {
        Ok(Self::answer(
            "tell you the time".into(),
            say!(time, time = wording::clock(assistant.clock.now().time())),
        ))
    }
}

#[derive(Deserialize, JsonSchema)]
struct TellDate {
    when: Option<String>,
}

impl Tool for TellDate {
    const NAME: &str = "tell_date";
    const RISK: Risk = Risk::Safe;
    const REACH: Reach = Reach::Nothing;
    const NEEDS: Scope = Scope::Talk;
    const IS_FOR_MODELS: bool = false;

    fn prepare(self, Scene { assistant, .. }: &Scene) -> Result<Job, Refusal> {
        let (setting, phrase) = (assistant.setting(), self.when.as_deref().unwrap_or("today"));
        let days = When::read(phrase, &setting).and_then(|when| when.days(&setting));
        let day = days.ok_or_else(|| say!(unread_time, when = phrase))?.0;
        let date = day.strftime("%A, %B %-d, %Y");
        let text = if day == setting.now.date() {
            say!(date, date = date)
        } else {
            say!(other_date, date = date)
        };
        Ok(Self::answer("tell you the date".into(), text))
    }
}
