//! Has a driver read the uniforms that loops need before the first loop.
//!
//! llvmpipe checks the bounds of each read of a uniform, with a branch, and moves none out of a
//! loop, where two can double a short iteration's time. It does reuse an earlier read. A copy to a
//! variable would be undone, so the early read must seem to matter.

use percell_gpu::Workarounds;

use super::Writer;
use crate::uniform::Uniform;

impl Writer<'_> {
    /// Adds that read at `start` in `main`, where the invocation has just found its position.
    pub(super) fn hoist_uniforms(&mut self, start: usize) {
        let bits = |uniform: &Uniform| {
            let name = uniform.name();
            match uniform.ty(self.module, self.profile.tier) {
                "int" => Some(name),
                "uint" | "bool" => Some(format!("int({name})")),
                "float" => Some(format!("floatBitsToInt({name})")),
                "ivec2" => Some(format!("{name}.x + {name}.y")),
                _ => None,
            }
        };
        let wanted = self.looped.iter().filter(|it| **it != Uniform::Opaque(0.into()));
        let terms: Vec<_> = wanted.filter_map(bits).collect();
        let is_needed = self.profile.workarounds.contains(Workarounds::HOIST_UNIFORMS);
        if is_needed && self.integers && !terms.is_empty() {
            let (position, zero) = (self.position(), self.opaque(0));
            let sum = terms.join(" + ");
            let line = format!("    {position}.x += {zero} & ({sum}); // Reads these only once.\n");
            self.main.insert_str(start, &line);
        }
    }
}
