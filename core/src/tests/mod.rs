//! The assistant as a whole, on a real home folder, with scripted models and a virtual clock.

mod activity;
mod agent;
mod approvals;
mod commands;
mod delivery;
mod flows;
mod forgetting;
mod fortnight;
mod guests;
mod heartbeat;
mod house;
mod interview;
mod library;
mod memory;
mod models;
mod notes;
mod patterns;
pub mod rig;
mod scheduling;
mod suggestions;
mod transfer;
mod voice;
mod widgets;
