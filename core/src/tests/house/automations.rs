use std::sync::Arc;
use std::time::Duration;

use lantern_protocol::PresenceChange;
use tokio::time::sleep;

use super::{Hub, in_kitchen, inventory};
use crate::tests::rig::{Rig, request};
use crate::{Request, Whence};

fn running() -> (Rig, Arc<Hub>) {
    let (rig, hub) = in_kitchen();
    tokio::spawn(rig.assistant.watch_house());
    (rig.keeping_time().0, hub)
}

async fn keep(rig: &Rig, said: &str) -> String {
    let proposal = rig.say("t", said).await.reply;
    assert_eq!(rig.say("t", "Yes.").await.reply, "Kept.", "{proposal}");
    proposal
}

async fn after(hub: &Hub, name: &str, status: &str) -> String {
    hub.set(name, status);
    sleep(Duration::from_secs(10)).await;
    hub.done()
}

#[tokio::test(start_paused = true)]
async fn an_automation_fires_on_a_change_that_was_seen_and_only_after_dark() {
    let (rig, hub) = running();
    let said = "When the back door opens after dark, turn on the hall light.";
    assert!(rig.say("t", said).await.reply.starts_with("Only Home Assistant can tell me"));
    hub.feed.set_dark(Some(false));
    assert_eq!(
        keep(&rig, said).await,
        "A routine whenever Back Door is open after dark: turn on the hall light. Shall I keep it?"
    );
    assert_eq!(after(&hub, "Back Door", "on").await, "");
    hub.feed.set_dark(Some(true));
    assert_eq!(after(&hub, "Back Door", "off").await, "");
    assert_eq!(after(&hub, "Back Door", "on").await, "Hall Light On");
    assert!(rig.assistant.inbox().unwrap().is_empty());

    hub.set("Back Door", "off");
    hub.feed.lose("Gone.".into());
    let mut returned = inventory();
    returned
        .devices
        .iter_mut()
        .filter(|own| own.entity.id == "Back Door")
        .for_each(|own| own.state.status = Some("on".into()));
    hub.feed.sync(hub.clone(), returned);
    assert_eq!(after(&hub, "Back Door", "off").await, "");
    rig.assistant.change_presence(PresenceChange::Pause).unwrap();
    hub.set("Back Door", "on");
    sleep(Duration::from_secs(1)).await;
    rig.assistant.change_presence(PresenceChange::Resume).unwrap();
    assert_eq!(after(&hub, "Back Door", "off").await, "");
}

#[tokio::test(start_paused = true)]
async fn automations_cannot_set_each_other_off() {
    let (rig, hub) = running();
    keep(&rig, "When the kettle turns on, turn it off.").await;
    keep(&rig, "When the kettle turns off, turn it on.").await;
    assert_eq!(after(&hub, "Kettle", "on").await, "Kettle Off");

    keep(&rig, "When the bedroom blind opens, close it.").await;
    keep(&rig, "When the bedroom blind closes, open it.").await;
    assert_eq!(after(&hub, "Bedroom Blind", "open").await, "Bedroom Blind Close");
    assert_eq!(after(&hub, "Bedroom Blind", "closed").await, "");

    // Another system answers each of Lantern's actions with the change that fires it again.
    keep(&rig, "When the back door opens, toggle the hall light.").await;
    let mut firings = 0;
    for _ in 0..50 {
        ["off", "on"].into_iter().for_each(|status| hub.set("Back Door", status));
        sleep(Duration::from_secs(1)).await;
        if hub.done().is_empty() {
            break;
        }
        firings += 1;
    }
    assert!((2..10).contains(&firings), "{firings}");
}

#[tokio::test(start_paused = true)]
async fn a_later_command_keeps_the_devices_that_were_read_back() {
    let (rig, hub) = running();
    rig.expect(&[
        ("In ten minutes, turn off the lights.", "In 10 minutes: turn off the lights (Kitchen Light and Counter Strip)."),
        ("In ten minutes turn on the lamp.", "Which one: Floor Lamp or Reading Lamp? Say it again with that name, since I have set nothing."),
    ])
    .await;
    let mut grown = inventory();
    grown.devices.iter_mut().for_each(|own| own.entity.room = Some("Kitchen".into()));
    hub.feed.sync(hub.clone(), grown);
    sleep(Duration::from_secs(605)).await;
    assert_eq!(hub.done(), "Kitchen Light Off, Counter Strip Off");

    hub.feed.sync(hub.clone(), inventory());
    let elsewhere = Request {
        whence: Whence::Device(Some("Bedroom".into())),
        ..request("t", "In a minute, vacuum in here.")
    };
    rig.turn(elsewhere, |_| None).await;
    sleep(Duration::from_secs(65)).await;
    assert_eq!(hub.done(), "Rover Clean([\"Bedroom\"])");
}

#[tokio::test(start_paused = true)]
async fn a_reading_that_crosses_its_limit_is_told_once() {
    let (rig, hub) = running();
    keep(&rig, "Tell me when the outdoor humidity goes above 70%.").await;
    for reading in ["69", "71", "75"] {
        after(&hub, "Outdoor Humidity", reading).await;
    }
    let told: Vec<_> = rig.assistant.inbox().unwrap().into_iter().map(|own| own.text).collect();
    assert_eq!(told, ["Reminder: Outdoor Humidity is above 70."]);
}
