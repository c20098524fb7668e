//! The native half of the Node package: the facade's types as JavaScript classes.
//!
//! `js/native.ts` declares them, and is their only user. It passes nothing that has a getter, so no
//! user's code runs while a typed array is borrowed here.

mod argument;
mod buffer;
mod device;
mod error;
mod job;
mod kernel;
mod pipeline;
mod reclaim;
#[cfg_attr(test, allow(dead_code, reason = "napi registers no free functions in a test build"))]
mod source;
mod typed;
