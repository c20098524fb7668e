//! The status record of a run: a count of the work groups that finished, and the first fault.

use std::sync::Arc;

use percell_core::Result;
use percell_gpu::{Status, stamp};

use crate::context::{Context, Memory};

/// A record's words. Those before the code are atomic.
pub const MEMBERS: [&str; 6] = ["groups", "failures", "code", "x", "y", "z"];
pub const GROUPS: u32 = 0;
pub const FAILURES: u32 = 1;
pub const CODE: u32 = 2;

type Words = [u32; MEMBERS.len()];
pub const BYTES: usize = size_of::<Words>();

#[derive(Clone)]
pub struct Record {
    pub memory: Arc<Memory>,
    /// What the count is once the groups so far have finished. It starts from a stamp.
    pub groups: u32,
}

impl Record {
    /// A new record, which also vouches for the writes that are waiting to be submitted.
    pub fn new(context: &Context) -> Result<Self> {
        let (memory, groups) = (context.storage(MEMBERS.len() as u64)?, stamp());
        let mut words = Words::default();
        words[GROUPS as usize] = groups;
        context.write(&memory, 0, bytemuck::bytes_of(&words));
        Ok(Self { memory: Arc::new(memory), groups })
    }

    /// What its bytes say. With a wrong count, the rest may be stale.
    pub fn status(&self, bytes: &[u8]) -> Status {
        let [groups, failures, code, position @ ..]: Words = bytemuck::pod_read_unaligned(bytes);
        let is_incomplete = groups != self.groups;
        let fault = (failures > 0 && !is_incomplete).then_some((code as usize, position));
        Status { fault, is_incomplete }
    }
}
