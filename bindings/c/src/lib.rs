//! The C interface of percell. `include/percell.h` is made from this crate, and its opening comment
//! has the rules for errors, ownership and threads.
//!
//! A handle is a reference or a box here, so C's promise that it is live needs no `unsafe`. The
//! functions that are `unsafe` take other memory, and all ask the same of their caller: that each
//! pointer is null, or is good for the length that comes with it until the call returns.

#![expect(non_camel_case_types, reason = "these are the names in C")]
#![expect(clippy::missing_safety_doc, reason = "it is the same for all, and is said above")]
#![deny(unsafe_op_in_unsafe_fn)]

// In the order of the header.
pub mod status;

pub mod device;

pub mod element;

pub mod value;

pub mod kernel;

pub mod buffer;

pub mod operation;

pub mod task;

pub mod gles;

mod memory;
