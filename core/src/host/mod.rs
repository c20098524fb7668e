//! What keeps percell right whatever the host program does to the process.

mod floats;
mod fork;
mod pages;
mod stack;

pub use floats::DefaultFloats;
pub use fork::{Process, ProcessBound, claim_gpu_drivers, has_thread_pool};
pub use pages::expect_writes;
pub use stack::with_stack;
