//! Keeps long local arrays in a storage buffer.
//!
//! A driver's own memory for an invocation is small, and lavapipe takes minutes to compile a long
//! array there. So each work group of a dispatch has a share of a buffer, in which an element of
//! one invocation lies beside that of the next.

use percell_core::ir::{LocalId, Module, Op, Statement};
use percell_core::{Error, ErrorKind, Result};
use percell_gpu::Variant;

use crate::grid::GROUP_SIZE;

/// The longest array that stays with the driver, and the elements of all that do.
pub const MAX_KEPT_LENGTH: u32 = 64;
const MAX_KEPT_ELEMENTS: u64 = 128;
/// The size of the buffer, unless one work group needs more.
const MAX_WORDS: u64 = 8 << 20;

/// lavapipe's time to compile grows with the square of the accesses to the buffer: 800 take it 5 s.
const MAX_ACCESSES: usize = 1024;
/// How many accesses a fill counts as: 16 fills take lavapipe 20 s.
const ACCESSES_PER_FILL: usize = 96;

/// Which of a module's local arrays are in the buffer, and where.
pub struct Spill {
    starts: Vec<Option<u32>>,
    /// The words of one invocation.
    words: u64,
}

impl Spill {
    /// Keeps the shortest arrays, and spills the rest.
    pub fn of(module: &Module) -> Self {
        let locals = module.locals();
        let mut order = Vec::from_iter(0..locals.len());
        order.sort_by_key(|&at| locals[at].length);
        let (mut this, mut so_far) = (Self { starts: vec![None; locals.len()], words: 0 }, 0);
        for at in order {
            so_far += u64::from(locals[at].length);
            if locals[at].length > MAX_KEPT_LENGTH || so_far > MAX_KEPT_ELEMENTS {
                this.starts[at] = Some(this.words as u32);
                this.words += u64::from(locals[at].length);
            }
        }
        this
    }

    /// Likewise, unless its arrays are in work-group memory.
    pub fn of_variant(variant: &Variant) -> Self {
        match &variant.sharing {
            Some(it) => Self { starts: vec![None; it.arrays.len()], words: 0 },
            None => Self::of(&variant.module),
        }
    }

    /// An array's first word among its invocation's, if it is spilled.
    pub fn start(&self, local: LocalId) -> Option<u32> {
        self.starts[local.index()]
    }

    /// Refuses a module that a software driver would seem to hang on.
    pub fn check_accesses(&self, module: &Module) -> Result<()> {
        let mut count = 0;
        module.body().walk(&mut |it| {
            let (local, places) = match it.statement {
                Statement::Store { local, .. } => (local, 1),
                Statement::Fill { local, .. } => (local, ACCESSES_PER_FILL),
                Statement::Compute(value) if let Some(&Op::LoadLocal(it, _)) = module.op(value) => {
                    (it, 1)
                }
                _ => return,
            };
            count += self.start(local).map_or(0, |_| places);
        });
        if count <= MAX_ACCESSES {
            return Ok(());
        }
        let message = format!(
            "the kernel reads or writes long local arrays in {count} places, and this software driver can compile {MAX_ACCESSES}"
        );
        Err(Error::new(ErrorKind::Limit, message).with_help(
            "a literal or `Array.from` is a place for each element, and a new array is many: set them in a loop, reuse one array, or use a CPU backend",
        ))
    }

    /// The share of one work group.
    pub fn group_words(&self) -> u64 {
        self.words * GROUP_SIZE as u64
    }

    /// How many work groups a dispatch may have.
    pub fn max_groups(&self) -> usize {
        MAX_WORDS.checked_div(self.group_words()).map_or(usize::MAX, |it| it.max(1) as usize)
    }

    /// The buffer's words in a run of so many work groups.
    pub fn words(&self, groups: usize) -> u64 {
        self.group_words() * groups.min(self.max_groups()) as u64
    }
}
