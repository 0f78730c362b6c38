//! Ready-made routines.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use lantern_protocol::{Code, Problem};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Kind, Step};
use crate::wording::listed;
use crate::{Assistant, words};

static PRESETS: LazyLock<BTreeMap<String, Preset>> = LazyLock::new(lantern_config::data::presets);

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Preset {
    #[serde(default)]
    pub id: String,
    pub group: String,
    #[schemars(with = "Option<String>")]
    pub kind: Option<Kind>,
    pub name: Option<String>,
    pub when: String,
    pub steps: Option<Vec<Step>>,
    /// In the data file, all that it needs. From `presets`, what is not set up, in words.
    #[serde(default)]
    pub needs: Vec<String>,
}

impl Assistant {
    pub fn presets(&self) -> Vec<Preset> {
        let preset = |(id, own): (&String, &Preset)| Preset {
            id: id.clone(),
            needs: self.lacking_for(own),
            ..own.clone()
        };
        let mut presets: Vec<_> = PRESETS.iter().map(preset).collect();
        presets.sort_by(|a, b| a.group.cmp(&b.group));
        presets
    }

    pub(super) fn check_preset(&self, name: &str) -> Result<(), Problem> {
        match self.lacking_for(find(name)?.1) {
            needs if needs.is_empty() => Ok(()),
            needs => Err(Problem::new(
                Code::Conflict,
                format!("That preset needs {}; set that up first.", listed(needs)),
            )),
        }
    }

    fn lacking_for(&self, preset: &Preset) -> Vec<String> {
        let lacking = |need: &String| match need.as_str() {
            "model" => self
                .default_model()
                .is_small()
                .then(|| "a larger model than the embedded one".into()),
            note => (!self.paths.home.join(note).is_file()).then(|| format!("the note {note}")),
        };
        preset.needs.iter().filter_map(lacking).collect()
    }
}

/// By its id, or as it is said.
pub fn find(name: &str) -> Result<(&'static String, &'static Preset), Problem> {
    let id = words::words(name).join("-");
    let found =
        PRESETS.get_key_value(&id).or_else(|| PRESETS.get_key_value(id.trim_end_matches("ing")));
    found.ok_or_else(|| {
        Problem::new(
            Code::NotFound,
            "There is no such preset; `lantern routines presets` lists them.",
        )
    })
}
