//! The types that cross Lantern's sockets and pipes.

mod access;
mod activity;
mod chat;
pub mod embedded;
pub mod house;
pub mod limits;
mod memory;
pub mod pcm;
mod problem;
mod rate;
mod socket;
mod tools;

pub use access::*;
pub use activity::*;
pub use chat::*;
pub use memory::*;
pub use problem::{Code, Problem};
pub use rate::SampleRate;
pub use socket::*;
pub use tools::*;
