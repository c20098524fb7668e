//! Computes the packed operands of a launch, and then its cells.

use percell_core::Result;
use percell_core::backend::{Array, Data, Launch, Storage, Target};
use percell_core::data::{Elements, Shape};
use percell_core::ir::unasked;
use percell_core::passes::reschedule;

use super::{auxiliary, compile};
use crate::jit::compiled::{CompiledModule, Style};

/// An operand starts at a multiple of this many bytes, so that no vector of it spans two cache lines.
const ALIGNMENT: usize = 64;

pub struct Packed {
    /// Each with its grid.
    operands: Vec<(CompiledModule, [u32; 3])>,
    cells: CompiledModule,
}

impl Packed {
    pub fn new(direct: &CompiledModule, packed: reschedule::Packed) -> Option<Self> {
        let operand =
            |it: reschedule::Operand| Some((compile(direct, it.module, Style::Vectors)?, it.size));
        let operands = packed.operands.into_iter().map(operand).collect::<Option<_>>()?;
        Some(Self { operands, cells: compile(direct, packed.module, Style::Vectors)? })
    }

    /// How many elements its operands have.
    pub fn elements(&self) -> usize {
        self.operands.iter().map(|(_, [pitch, rows, _])| *pitch as usize * *rows as usize).sum()
    }

    pub async fn fill(&self, launch: &Launch<'_>, targets: &mut [Target<'_>]) -> Result<bool> {
        let mut stored = Vec::new();
        for (compiled, size) in &self.operands {
            let (first, output) = (auxiliary(launch, *size), compiled.module.outputs()[0]);
            let bytes = output.element().size();
            let mut storage = Storage::host(output, first.cells() + ALIGNMENT / bytes)?;
            let mut whole = storage.target().expect("it is on the host");
            let start = whole.bytes().as_ptr().addr().wrapping_neg() % ALIGNMENT / bytes;
            if !compiled
                .fill(&first, &mut [whole.split_at(start).1.split_at(first.cells()).0])
                .await?
            {
                return Ok(false);
            }
            let shape = Shape::new(&[size[1] as usize, size[0] as usize])
                .expect("an operand fits an array");
            stored.push((storage, start, shape));
        }
        let mut inputs = launch.inputs.to_vec();
        inputs.extend(stored.iter().map(|(storage, start, shape)| part(storage, *start, *shape)));
        let mut second = *launch;
        second.inputs = &inputs;
        self.cells.fill(&second, targets).await
    }
}

/// The array that starts so many elements into a result.
fn part(storage: &Storage, start: usize, shape: Shape) -> Array<'_> {
    let range = start..start + shape.elements();
    let elements = match storage.data() {
        Data::Host(Elements::I32(all)) => all[range].into(),
        Data::Host(Elements::U32(all)) => all[range].into(),
        Data::Host(Elements::F32(all)) => all[range].into(),
        Data::Host(Elements::F64(all)) => all[range].into(),
        _ => unasked(),
    };
    Array::new(shape, Data::Host(elements))
}
