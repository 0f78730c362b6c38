//! The home. Their size does not depend on the house's: a model names devices as a person would.

use lantern_protocol::house::{Entity, Kind};
use lantern_protocol::{Risk, Scope};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Author, Entry, Job, Reach, Refusal, Scene, Tool, entry};
use crate::Caller;
use crate::house::{Command, Miss, Question};
use crate::script::{Offer, Order};
use crate::text::one_line;
use crate::wording::say;

pub const HOME_CONTROL: &str = "home_control";
pub const HOME_STATE: &str = "home_state";
pub const HOME_SCENE: &str = "home_scene";
pub const HOME_TOOLS: [&str; 3] = [HOME_CONTROL, HOME_STATE, HOME_SCENE];

pub fn tools() -> Vec<Entry> {
    vec![entry::<Command>(), entry::<Question>(), entry::<SaveScene>()]
}

impl Tool for Command {
    const NAME: &str = HOME_CONTROL;
    const RISK: Risk = Risk::Safe;
    const REACH: Reach = Reach::Changes;
    const NEEDS: Scope = Scope::Talk;

    fn prepare(
        mut self,
        scene @ Scene { assistant, thread, author, .. }: &Scene,
    ) -> Result<Job, Refusal> {
        let setting = scene.setting();
        // "Turn it off" is about the alarm that is ringing.
        if scene.was_ringing
            && setting
                .house
                .read(&self.what, &self.action.fit(), None)
                .is_some_and(|all| all[0].is_pronoun)
        {
            return Ok(Self::answer("stop it".into(), say!(stopped)));
        }
        let work = match assistant.plan_work(&self, &setting, thread) {
            Err(Miss::Which(question, among)) if *author == Author::Owner => {
                // A second question is between those that the first answer left.
                self.ids = self.which.take().map(|_| among);
                return Ok(Self::asking(
                    question,
                    Offer::asking("answer_device", Order::new(Self::NAME, self)),
                ));
            }
            work => work.map_err(Miss::into_words)?,
        };
        let (is_guarded, intent) = (work.is_guarded(&setting.house), work.intent(&setting.house));
        let speaker = matches!(scene.caller, Caller::Owner).then(|| (thread.clone(), setting.room));
        let risk = match is_guarded {
            true if speaker.is_none() => return Err(say!(never_unattended).into()),
            true => Risk::Destructive,
            // A page or a note may have put the model up to it.
            false if scene.is_tainted => Risk::Sensitive,
            false => Self::RISK,
        };
        let assistant = assistant.clone();
        Ok(Job {
            risk,
            is_guarded,
            ..Self::job(intent, async move { assistant.do_work(work, speaker).await })
        })
    }
}

/// A sensor with no unit may say anything, such as where a phone is.
fn is_personal(entity: &Entity) -> bool {
    entity.kind == Kind::Person
        || entity.class.as_deref() == Some("presence")
        || (entity.kind == Kind::Sensor && entity.unit.is_none())
}

impl Tool for Question {
    const NAME: &str = HOME_STATE;
    const RISK: Risk = Risk::Safe;
    const REACH: Reach = Reach::Nothing;
    const NEEDS: Scope = Scope::Talk;

    fn prepare(self, scene: &Scene) -> Result<Job, Refusal> {
        let setting = scene.setting();
        let (words, named, about) = self.answer(&setting).map_err(Miss::into_words)?;
        if about.iter().any(|own| is_personal(own)) {
            scene.scopes.require(Scope::ReadMemory)?;
        }
        let (scene, named): (_, Vec<_>) =
            (scene.clone(), named.iter().map(|own| own.id.clone()).collect());
        let room = setting.room.clone();
        Ok(Self::blocking_job("look at your home".into(), move || {
            if matches!(scene.caller, Caller::Owner) {
                scene.assistant.note_in_house(&scene.thread, room, named, None);
            }
            Ok(words)
        }))
    }
}

/// Saves how the lights, fans and blinds are now as a scene, or deletes a scene that was saved so.
#[derive(Deserialize, Serialize, JsonSchema)]
struct SaveScene {
    name: String,
    /// A room or some devices. By default, the user's room.
    #[serde(default)]
    what: String,
    #[serde(default)]
    delete: bool,
}

impl Tool for SaveScene {
    const NAME: &str = HOME_SCENE;
    const RISK: Risk = Risk::Sensitive;
    const REACH: Reach = Reach::Changes;
    const NEEDS: Scope = Scope::Talk;

    fn prepare(self, scene @ Scene { assistant, author, .. }: &Scene) -> Result<Job, Refusal> {
        let (name, assistant) = (one_line(&self.name, 60), assistant.clone());
        let known = assistant.saved_scene(&name);
        let (own, thread, room) = (assistant.clone(), scene.thread.clone(), scene.room.clone());
        // After this, "undo that" must not reach the command before.
        let set = move |name: &str, steps| {
            own.set_scene(name, steps)
                .map(|()| own.note_in_house(&thread, room, Vec::new(), Some(Vec::new())))
        };
        // Anyone in the room may add a scene, and only the owner may lose one.
        if known.is_some() {
            scene.scopes.require(Scope::ReadMemory)?;
        }
        if self.delete {
            let name = known.ok_or_else(|| say!(scene_unknown, name = name))?;
            let intent = format!("delete the scene {name}");
            return Ok(Self::blocking_job(intent, move || {
                set(&name, None).map(|()| say!(scene_deleted, name = name))
            }));
        }
        let setting = scene.setting();
        let steps = assistant.picture_of(&name, &self.what, &setting).map_err(Miss::into_words)?;
        if let Some(name) = known.filter(|_| *author != Author::Confirmed) {
            return Ok(Self::asking(
                say!(scene_replace, name = name),
                Offer::of(Order::new(Self::NAME, self)),
            ));
        }
        let names = setting.house.names(
            &steps.iter().filter_map(|step| setting.house.entity(&step.0)).collect::<Vec<_>>(),
        );
        let intent = format!("save the scene {name}");
        Ok(Self::blocking_job(intent, move || {
            set(&name, Some(steps)).map(|()| say!(scene_saved, name = name, names = names))
        }))
    }
}
