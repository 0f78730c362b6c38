//! One round of tool calls: each is checked, approved if need be, recorded and run.

use std::time::Duration;

use lantern_config::data::PROMPTS;
use lantern_protocol::{CallReport, CallStatus, Problem, Rule};
use serde_json::{Value, json};
use tokio::task::JoinHandle;
use tokio::time::timeout;

use super::history::call_id;
use super::{Agent, Plan, Question};
use crate::model::{Call, CallResult};
use crate::script::Offer;
use crate::store::{CallId, Matter, StoredCall, TurnId};
use crate::text::{clipped, visible, without_keys};
use crate::tools::{
    Author, FORGET, FORGET_ACTIVITY, Job, Reach, SWITCHED_OFF, Scene, Standing, rule_for,
};
use crate::{Event, locked};

const FORGETTING: [&str; 2] = [FORGET, FORGET_ACTIVITY];
const CALLS_A_ROUND: usize = 16;
const RESULT_CHARS: usize = 24_000;
const NOT_APPROVED: &str = "I did not do that, since it was not approved.";
const UNKNOWN: &str = "The tool was started, and whether it finished is not known.";

/// A call that is stored, and will give its report.
struct Begun {
    id: String,
    quotes: Option<Matter>,
    /// Its result is said to the user as it stands.
    is_relayed: bool,
    offer: Option<Offer>,
    report: JoinHandle<CallReport>,
}

impl Agent {
    /// Calls that only read run together. One that changes something runs alone, in its order.
    /// Leaves `calls` fit to send back to any model. Also counts the results that joined the script.
    pub(super) async fn run_calls(
        &mut self,
        round: u32,
        calls: &mut [Call],
    ) -> Result<(Vec<CallResult>, usize), Problem> {
        let turn = self.committed().await;
        let (mut running, mut results) = (Vec::new(), Vec::<(CallResult, bool)>::new());
        for (index, call) in calls.iter_mut().enumerate() {
            let reach = self.assistant.tools.reach(&call.name);
            if reach.runs_alone() {
                results.extend(self.collect(&mut running).await);
            }
            let job = match index < CALLS_A_ROUND {
                true => self.prepare(turn, call).await,
                false => Err(format!("At most {CALLS_A_ROUND} calls run at once.")),
            };
            running.push(self.begin(turn, round, call, reach, job).await?);
            if reach.runs_alone() {
                results.extend(self.collect(&mut running).await);
            }
            // Any later call was written with the forgotten text in view.
            if FORGETTING.contains(&call.name.as_str())
                && results.last().is_some_and(|(result, _)| !result.failed)
            {
                self.has_forgotten = true;
                break;
            }
        }
        results.extend(self.collect(&mut running).await);
        let relayed = results.iter().filter(|(_, is_relayed)| *is_relayed).count();
        Ok((results.into_iter().map(|(result, _)| result).collect(), relayed))
    }

    async fn prepare(&mut self, turn: TurnId, call: &mut Call) -> Result<Job, String> {
        let keys = &self.assistant.keys;
        // What the owner is shown must be all that there is.
        let cleaned = without_keys(&visible(&call.arguments.to_string()), keys);
        call.arguments = cleaned.parse().unwrap_or_default();
        let (was_ringing, is_tainted) = {
            let trace = locked(&self.link.trace);
            (trace.was_ringing, trace.tainted)
        };
        let scene = Scene {
            style: self.request.style,
            assistant: self.assistant.clone(),
            thread: self.request.thread.clone(),
            turn,
            seen: self.seen.clone(),
            author: self.author,
            caller: self.request.caller.clone(),
            scopes: self.request.scopes.clone(),
            was_ringing,
            is_tainted,
            room: self.assistant.room_of(&self.request.whence),
        };
        let (options, call) = (self.thread.options.clone(), call.clone());
        let job = tokio::task::spawn_blocking(move || {
            scene.assistant.tools.prepare(&call, &options, &scene)
        });
        timeout(self.tool_time(), job).await.map_err(|_| self.too_slow())?.map_err(|_| crashed())?
    }

    async fn begin(
        &mut self,
        turn: TurnId,
        round: u32,
        call: &mut Call,
        reach: Reach,
        job: Result<Job, String>,
    ) -> Result<Begun, Problem> {
        make_fit(call);
        let (status, result) = match &job {
            Ok(_) => (CallStatus::Denied, NOT_APPROVED.into()),
            Err(reason) => (CallStatus::Failed, reason.clone()),
        };
        let mut report = CallReport {
            name: call.name.clone(),
            arguments: call.arguments.clone(),
            status,
            result,
        };
        let quotes = reach.quotes();
        let stored =
            StoredCall { id: 0, round, report: report.clone(), quotes_notes: quotes.is_some() };
        if let Some(matter) = quotes.filter(Matter::is_of_desktop) {
            self.assistant.store.note_shown(turn, matter)?;
        }
        let row = self.assistant.store.add_call(turn, &stored, job.is_ok() && reach.taints())?;
        if !self.draft.claim_call_id(&call.id) {
            call.id = call_id(row);
        }
        let mut work = None;
        if let Ok(mut job) = job {
            match self.refusal(call, reach, &mut job).await? {
                Some(reason) => report.result = reason,
                None => {
                    (report.status, report.result, work) =
                        (CallStatus::Unknown, UNKNOWN.into(), Some(job))
                }
            }
            self.assistant.store.update_call(row, &report)?;
        }
        let offer = work.as_mut().and_then(|job| job.offer.take());
        if let Some(words) = work.as_mut().and_then(|job| job.announcement.take()) {
            self.emit(Event::Text(words + " "));
        }
        Ok(Begun {
            id: call.id.clone(),
            is_relayed: offer.is_some()
                || reach == Reach::Reschedules
                || FORGETTING.contains(&call.name.as_str()),
            offer,
            quotes,
            report: self.launch(row, report, work, reach),
        })
    }

    /// Why the call may not run, after asking the owner if that is needed.
    async fn refusal(
        &mut self,
        call: &Call,
        reach: Reach,
        job: &mut Job,
    ) -> Result<Option<String>, Problem> {
        let standing = Standing {
            settings: &self.assistant.settings.tools,
            options: &self.thread.options,
            tainted: locked(&self.link.trace).tainted,
            awaits_plan: self.plan == Plan::Awaited,
            author: self.author,
            is_unattended: !self.request.is_owners(),
        };
        let allowed = match rule_for(&call.name, reach, job, &standing) {
            _ if self.plan == Plan::Declined && reach != Reach::Plans => false,
            Rule::Deny => return Ok(Some(SWITCHED_OFF.into())),
            Rule::Allow => true,
            Rule::Ask if !self.request.is_owners() => false,
            Rule::Ask => {
                let question = Question {
                    tool: &call.name,
                    risk: job.risk,
                    arguments: call.arguments.clone(),
                    intent: &job.intent,
                    removes: std::mem::take(&mut job.removes),
                    is_guarded: job.is_guarded,
                };
                self.await_owner(question).await == Some(true)
            }
        };
        if reach == Reach::Plans {
            self.plan = if allowed { Plan::Settled } else { Plan::Declined };
        }
        Ok(match allowed {
            false => Some(NOT_APPROVED.into()),
            true if matches!(reach, Reach::ReadsNotes | Reach::ReadsActivity)
                && self.author == Author::Model
                && !self.may_share(reach.quotes().unwrap_or_default()).await? =>
            {
                Some(PROMPTS.stand_ins.withheld.clone())
            }
            true => None,
        })
    }

    /// In a task of its own, so that its result is recorded even if the turn is interrupted.
    fn launch(
        &self,
        row: CallId,
        mut report: CallReport,
        job: Option<Job>,
        reach: Reach,
    ) -> JoinHandle<CallReport> {
        let (assistant, time, too_slow) =
            (self.assistant.clone(), self.tool_time(), self.too_slow());
        locked(&self.link.trace).tainted |= job.is_some() && reach.taints();
        self.assistant.tasks.spawn(async move {
            let Some(job) = job else { return report };
            let (status, result) = match timeout(time, job.work).await {
                Ok(Ok(result)) => (CallStatus::Done, result),
                Ok(Err(reason)) => (CallStatus::Failed, reason),
                Err(_) if reach.runs_alone() => (CallStatus::Unknown, UNKNOWN.into()),
                Err(_) => (CallStatus::Failed, too_slow),
            };
            report.status = status;
            report.result =
                clipped(&without_keys(&visible(&result), &assistant.keys), RESULT_CHARS);
            if let Err(error) = assistant.store.update_call(row, &report) {
                tracing::warn!("{error}");
            }
            report
        })
    }

    /// Each result, and whether it has joined the script.
    async fn collect(&mut self, running: &mut Vec<Begun>) -> Vec<(CallResult, bool)> {
        let mut results = Vec::new();
        for Begun { id, quotes, is_relayed, offer, report } in std::mem::take(running) {
            let report = report.await.ok().inspect(|report| self.emit(Event::Tool(report.clone())));
            let failed = report.as_ref().is_none_or(|report| report.status != CallStatus::Done);
            let text = report.map_or_else(crashed, |report| report.result);
            let quotes =
                quotes.map(|own| self.passed_on_in(&text).map_or(own, |other| own.max(other)));
            let is_relayed = self.author != Author::Model || (is_relayed && !failed);
            if is_relayed {
                self.script.add(&text);
                self.script.offers.extend(offer.filter(|_| !failed));
                self.script.is_private |= quotes.is_some();
                self.script.shows = self.script.shows.max(quotes.filter(Matter::is_of_desktop));
            }
            results.push((CallResult { id, text, failed, quotes }, is_relayed));
        }
        results
    }

    fn tool_time(&self) -> Duration {
        Duration::from_secs(self.assistant.settings.tools.timeout_seconds.get().into())
    }

    fn too_slow(&self) -> String {
        format!("The tool timed out after {} seconds.", self.tool_time().as_secs())
    }
}

fn crashed() -> String {
    "The tool crashed.".into()
}

/// A name or arguments that a cloud API rejects would spoil every later request.
fn make_fit(call: &mut Call) {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
    call.name = call.name.chars().take(64).map(|c| if is_plain(c) { c } else { '_' }).collect();
    if call.name.is_empty() {
        call.name = "unnamed".into();
    }
    call.id.retain(is_plain);
    if !matches!(call.arguments, Value::Object(_)) {
        call.arguments = json!({});
    }
}
