//! Settles a command for later, so that it acts on the devices that were read back and no others.

use lantern_protocol::{Code, Problem};
use serde_json::json;

use super::{Command, Miss, Verb, guard};
use crate::Assistant;
use crate::script::Order;
use crate::tools::HOME_CONTROL;
use crate::understanding::Setting;
use crate::wording::say;

impl Assistant {
    /// Any other order is left as it is. Where `words` do not name the devices, it adds them.
    pub(crate) fn fixed(
        &self,
        mut order: Order,
        words: &mut String,
        setting: &mut Setting,
    ) -> Result<Order, String> {
        let command = serde_json::from_value::<Command>(order.arguments.clone());
        let Some(command) = command.ok().filter(|_| order.tool == HOME_CONTROL) else {
            return Ok(order);
        };
        let plan = setting.house.clone();
        if command.action == Verb::Undo {
            return Err(say!(nothing_to_undo));
        }
        let devices = command.devices(&plan, setting).map_err(|miss| match miss {
            Miss::Which(question, _) => say!(home_fix_which, question = question),
            miss => say!(home_fix, cause = miss.into_words()),
        })?;
        let actions: Vec<_> =
            devices.iter().map(|own| command.action_for(own, &plan.state(own), &[])).collect();
        for (entity, action) in devices.iter().zip(&actions) {
            let state = plan.state(entity);
            if action.as_ref().map_or(entity.guarded, |own| {
                own.as_ref().is_some_and(|own| guard::needs_confirming(entity, &state, own))
            }) {
                return Err(say!(never_unattended));
            }
        }
        if actions.iter().all(|own| *own == Ok(None)) {
            return Err(say!(home_fix, cause = say!(device_cannot, names = plan.names(&devices))));
        }
        // A level that is not known now may be by then.
        if let Some(cause) =
            actions.into_iter().find_map(Result::err).filter(|_| command.value.is_some())
        {
            return Err(say!(home_fix, cause = cause));
        }
        if !matches!(devices[..], [only] if super::words(&only.name) == super::words(&command.what))
        {
            *words = format!("{} ({})", words.trim_end_matches(['.', '!']), plan.names(&devices));
        }
        setting.last = devices.iter().map(|own| own.id.clone()).collect();
        order.arguments["said_in"] = json!(setting.room);
        order.arguments["ids"] = json!(setting.last);
        Ok(order)
    }
}

impl Assistant {
    /// What a button of one device stands for: words for history, and the order.
    pub fn button(
        &self,
        id: String,
        action: Verb,
        value: Option<f64>,
        to: Option<String>,
    ) -> Result<(String, Order), Problem> {
        let plan = self.house.plan();
        let entity = plan.entity(&id).filter(|own| action.fit().suits(own));
        let name = &entity.ok_or_else(|| Problem::new(Code::NotFound, say!(no_such_button)))?.name;
        let amount = value.map(|own| format!(" {own}")).unwrap_or_default();
        let said = format!(
            "({name}: {}{amount}.)",
            json!(action).as_str().unwrap_or_default().replace('_', " ")
        );
        Ok((
            said,
            Order::new(
                HOME_CONTROL,
                Command { action, value, to, ids: Some(vec![id]), ..Command::default() },
            ),
        ))
    }
}
