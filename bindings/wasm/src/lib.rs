//! The compiled half of the npm package in a browser: the classes of the Node addon, through wasm-bindgen.
//!
//! `bindings/node/js/native.ts` declares them. An engine that runs out of stack leaves a call without
//! unwinding it, so methods take `&self`, and what changes is in a `RefCell` that `release` can do without.

#![cfg(target_arch = "wasm32")]
#![allow(missing_docs, reason = "`native.ts` describes what is exported")]

mod argument;
mod buffer;
mod device;
mod error;
mod job;
mod kernel;
mod object;
mod pipeline;
mod source;
#[cfg(feature = "main")]
mod stand_in;
mod traps;
mod typed;
#[cfg(feature = "main")]
mod webgl;
#[cfg(feature = "webgpu")]
mod webgpu;
