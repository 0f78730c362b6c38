//! The assistant as a whole, on a real home folder, with scripted models and a virtual clock.

mod agent;
mod approvals;
mod commands;
mod delivery;
mod flows;
mod forgetting;
mod guests;
mod heartbeat;
mod interview;
mod memory;
mod models;
mod notes;
pub mod rig;
mod scheduling;
mod transfer;
mod voice;
