//! The assistant as a whole, on a real home folder, with scripted models and a virtual clock.

mod agent;
mod approvals;
mod forgetting;
mod memory;
mod models;
mod notes;
pub mod rig;
mod transfer;
mod voice;
