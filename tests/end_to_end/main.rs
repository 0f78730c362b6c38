//! Tests of the built program, on the real speech models. They make their own speech with Piper.

#![cfg(test)]

mod access;
mod commands;
mod conversation;
mod devices;
mod downloads;
mod embedded;
mod home;
mod http;
mod keys;
mod lan;
mod memory;
mod orb;
mod peers;
mod providers;
mod routines;
mod speech;
mod support;
mod tools;
mod wake;
mod watching;
mod window;
