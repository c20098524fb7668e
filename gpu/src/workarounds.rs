//! Known faults of drivers, and what is done about each.

use percell_core::backend::{Capabilities, Report};
use percell_core::ir::{Block, Instruction, Module, Op};
use percell_core::{Error, ErrorKind, Result};

bitflags::bitflags! {
    /// What a driver is spared.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Workarounds: u16 {
        /// A shader that a software driver would take minutes to compile is refused.
        const LIMIT_SHADER_SIZE = 1;
        /// Deep nesting is refused. Mesa's software drivers silently ignore conditions beyond 80.
        const LIMIT_NESTING = 1 << 1;
        /// A long row of loops is broken up, as llvmpipe's compile time doubles with each.
        const SINGLE_TRIP_LOOPS = 1 << 2;
        /// The uniforms that loops need are read before the first. llvmpipe checks each read with a
        /// branch, and moves none out of a loop.
        const HOIST_UNIFORMS = 1 << 3;
        /// The first tile is taken for any saving. A processor has no other invocation to run while one
        /// waits for a result, so independent cells are quicker even if they share nothing.
        const TILE_EAGERLY = 1 << 4;
        /// The greatest and least finite floats are opaque. Fast math, which ANGLE has on Metal, drops a
        /// `max` with the least, and that is how core keeps two operations from being regrouped.
        const HIDE_EXTREME_FLOATS = 1 << 5;
        /// NaN, the infinities and the sign of zero are decided on the bits, against fast math.
        const GUARD_SPECIAL_VALUES = 1 << 6;
        /// A local array is written by constant indices only. On softpipe neighbouring cells would all
        /// use the first one's computed index.
        const CONSTANT_INDEX_STORES = 1 << 7;
        /// No storage block is `readonly`, which Mali's GLSL compiler on Android 8 rejects.
        const OMIT_READONLY = 1 << 8;
        /// No one GL call fills a whole texture from a buffer, which PowerVR before 26.2 gets wrong.
        const SPLIT_BUFFER_UPLOADS = 1 << 9;
        /// An arm that no invocation takes is counted as run once, since software drivers skip none.
        const COUNT_BOTH_ARMS = 1 << 10;
        /// A signed comparison is kept apart from unsigned ones, with which Direct3D's FXC merges it.
        const HIDE_SIGNED_COMPARISONS = 1 << 11;
    }
}

impl Workarounds {
    /// For a driver that names its device so. Each workaround is cheap, so every version gets it.
    pub fn of(device: &str) -> Self {
        let mesa = Self::LIMIT_SHADER_SIZE | Self::LIMIT_NESTING;
        let lanes = Self::TILE_EAGERLY | Self::COUNT_BOTH_ARMS;
        if device.contains("llvmpipe") {
            // Only llvmpipe is known to have no fast math, so it needn't hide the extreme floats.
            return mesa | lanes | Self::SINGLE_TRIP_LOOPS | Self::HOIST_UNIFORMS;
        }
        let drivers = [
            ("softpipe", mesa),
            ("SwiftShader", Self::LIMIT_SHADER_SIZE | lanes),
            ("Mali", Self::OMIT_READONLY),
            ("PowerVR", Self::SPLIT_BUFFER_UPLOADS),
            ("Direct3D", Self::HIDE_SIGNED_COMPARISONS),
        ];
        let own = drivers.into_iter().filter(|it| device.contains(it.0)).map(|it| it.1);
        let mut own: Self = own.collect();
        // A browser may keep its driver's name to itself.
        if cfg!(target_family = "wasm") && own.is_empty() {
            own = Self::HIDE_SIGNED_COMPARISONS;
        }
        own | Self::HIDE_EXTREME_FLOATS
    }

    /// A shading language's capabilities on this driver.
    pub fn restrict(self, mut capabilities: Capabilities) -> Capabilities {
        // A shader adds a few levels of its own.
        capabilities.max_nesting = self.contains(Self::LIMIT_NESTING).then_some(64);
        capabilities
    }

    /// Lists them in a report, and then why any better settings for the device were passed over.
    pub fn report(self, report: Report, refusals: &[String]) -> Report {
        let names = self.iter_names().map(|(name, _)| name.to_lowercase().replace('_', " "));
        let report = report.with("workarounds", names.collect::<Vec<_>>().join(", "));
        if refusals.is_empty() { report } else { report.with("passed over", refusals.join("; ")) }
    }
}

/// Mesa's time and memory grow with the square of these. Each limit is about a minute or 2 GB.
const MAX_LOADS: usize = 2_500;
const MAX_INSTRUCTIONS: usize = 40_000;
/// Mesa's time and memory double with each level of loops.
const MAX_NESTED_LOOPS: usize = 16;

/// See [`Workarounds::LIMIT_SHADER_SIZE`].
pub(crate) fn check_shader_size(module: &Module) -> Result<()> {
    let is_load = |it: &&Op| match it {
        Op::LoadTable(_, index) | Op::LoadLocal(_, index) => module.constant(*index).is_none(),
        _ => matches!(it, Op::Load(..) | Op::LoadPart(..)),
    };
    let loads = module.values().filter_map(|it| module.op(it)).filter(is_load).count();
    let sizes = [
        (loads, MAX_LOADS, "reads of arrays"),
        (module.body().size(), MAX_INSTRUCTIONS, "operations"),
        (nested_loops(module.body()), MAX_NESTED_LOOPS, "loops inside one another"),
    ];
    let Some((size, max, what)) = sizes.into_iter().find(|(size, max, _)| size > max) else {
        return Ok(());
    };
    let message =
        format!("the kernel's code has {size} {what}, and this software driver can compile {max}");
    Err(Error::new(ErrorKind::Limit, message).with_help(
        "use one loop in place of repeated code, or another backend: `gles2` needs hundreds of operations for one on 32-bit integers, and a CPU backend has no such limit",
    ))
}

fn nested_loops(block: &Block) -> usize {
    let depths = block.instructions.iter().map(|Instruction { statement, .. }| {
        usize::from(statement.is_loop()) + statement.blocks().map(nested_loops).max().unwrap_or(0)
    });
    depths.max().unwrap_or(0)
}
