//! What keeps percell right whatever the host program does to the process.

mod fork;

pub use fork::{Process, ProcessBound, claim_gpu_drivers, has_thread_pool};
