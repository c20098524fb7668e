//! Makes results of a program's outputs, where a cell is an object or more than four numbers.

use percell_core::Result;
use percell_core::backend::DeviceKind;
use percell_core::data::{Element, ElementVec, Elements, Number, zeros};
use percell_core::ir::{Axis, Output, Type};
use percell_signature::{ArrayKind, Cell, Forecast, RandomKey, Translation, Values};

use crate::binding::Grid;
use crate::buffer::Contents;
use crate::builtin::{Builtin, KernelWriter};
use crate::launch::{CallOptions, Destination, Results};
use crate::objects::{choice, objects};
use crate::{Argument, Buffer, Kernel, parallel};

/// For each of the outputs that these cells take, whether it holds booleans.
pub(crate) fn booleans(cells: &[Cell]) -> Vec<bool> {
    let of = |cell: &Cell| match cell {
        Cell::Wide(width) => vec![false; width.div_ceil(4)],
        Cell::Object(fields) => {
            fields.iter().flat_map(|it| booleans(std::slice::from_ref(&it.1))).collect()
        }
        _ => vec![*cell == Cell::Boolean],
    };
    cells.iter().flat_map(of).collect()
}

impl Kernel {
    pub(crate) async fn assemble(
        &self,
        cells: &[Cell],
        grid: Grid,
        outputs: Results,
    ) -> Result<Results> {
        let (mut outputs, mut results) = (outputs.into_iter(), Results::new());
        for cell in cells {
            results.push(self.result(cell, grid, &mut outputs).await?);
        }
        Ok(results)
    }

    async fn result(
        &self,
        cell: &Cell,
        grid: Grid,
        outputs: &mut smallvec::IntoIter<[Buffer; 1]>,
    ) -> Result<Buffer> {
        let mut next = || outputs.next().expect("the program has the outputs of its cells");
        let structure = match cell {
            Cell::Output | Cell::Boolean => return Ok(next()),
            &Cell::Wide(width) => {
                let chunks = Vec::from_iter((0..width.div_ceil(4)).map(|_| next()));
                return self.interleave(chunks, grid, width).await;
            }
            Cell::String(options) => choice(grid.axes, next().into(), options.iter().cloned()),
            Cell::Object(fields) => {
                let mut columns = Vec::new();
                for (name, cell) in fields {
                    columns.push((
                        name.clone(),
                        Box::pin(self.result(cell, grid, outputs)).await?.into(),
                    ));
                }
                objects(grid.axes, columns)
            }
        };
        self.device.structured(structure)
    }

    /// One array of `width` numbers for each cell, from buffers that each have four of them.
    async fn interleave(&self, chunks: Vec<Buffer>, grid: Grid, width: usize) -> Result<Buffer> {
        let (kind, are_floats) =
            (chunks[0].0.ty.kind(), chunks.iter().all(|it| it.0.ty.element == Element::F32));
        let output = Output::new(if are_floats { Element::F32 } else { Element::F64 }, width as u8);
        let mut contents = Contents::result(&self.device, grid, output, kind)?;
        let on_host = chunks.iter().map(Buffer::host_elements).collect::<Option<Vec<_>>>();
        if let Some(on_host) =
            on_host.filter(|_| self.code.programs.backend.report().kind == DeviceKind::Cpu)
        {
            let elements = match are_floats {
                true => interleaved::<f32>(&on_host, grid.cells(), width)?,
                false => interleaved::<f64>(&on_host, grid.cells(), width)?,
            };
            (contents.original, contents.made_for) = (Some(elements.into()), None);
            contents.precision = chunks[0].precision();
            return Ok(Buffer::new(contents));
        }
        let [x, y, z] = grid.size.map(|it| it as usize);
        let builtin = Interleave { chunks: chunks.len(), axes: grid.axes, kind };
        let mut kernel =
            self.device.builtin(Box::new(builtin), chunks.len(), Grid::new(&[width, x, y * z])?)?;
        kernel.vectors = Some((grid, width as u8));
        let arguments = Vec::from_iter(chunks.into_iter().map(Argument::from));
        let call =
            CallOptions { random: RandomKey { seed: 0, run: 0 }, progress: None, waits: false };
        Ok(kernel.run_program(&arguments, call, Destination::Buffers).await?.results.swap_remove(0))
    }
}

fn interleaved<T: Number>(
    chunks: &[Elements<'_>],
    cells: usize,
    width: usize,
) -> Result<ElementVec> {
    /// The cells that are converted at a time. They stay in the L1 cache.
    const BLOCK: usize = 256;
    let mut all = zeros::<T>(cells * width)?;
    parallel::for_each(all.chunks_mut(BLOCK * width).enumerate(), |(block, rows)| {
        let mut converted = [T::zeroed(); BLOCK * 4];
        for (at, chunk) in chunks.iter().enumerate() {
            let components = chunk.count() / cells;
            let (first, converted) =
                (block * BLOCK * components, &mut converted[..rows.len() / width * components]);
            chunk.slice(first..first + converted.len()).convert(converted);
            for (row, vector) in
                rows.chunks_exact_mut(width).zip(converted.chunks_exact(components))
            {
                row[at * 4..].iter_mut().zip(vector).for_each(|(to, from)| *to = *from);
            }
        }
    });
    Ok(T::erase_vec(all))
}

/// [`Kernel::interleave`] on a device. Its x is the component, and its z counts the rows of all planes.
#[derive(Debug)]
struct Interleave {
    chunks: usize,
    axes: usize,
    kind: ArrayKind,
}

impl Builtin for Interleave {
    fn build(&self, mut w: KernelWriter<'_>) -> Translation {
        let chunks = Vec::from_iter((0..self.chunks).map(|at| w.array(at, 1)));
        let values = chunks.iter().map(|it| it.values).reduce(Values::join).expect("it has chunks");
        let ty = if values.wide { Type::F64 } else { Type::F32 };
        let [component, x, row] = Axis::ALL.map(|it| w.cell(it));
        let mut indices = match self.axes {
            1 => vec![x],
            2 => vec![row, x],
            _ => {
                let height = w.length(&chunks[0], 1);
                vec![w.b.div(row, height), w.b.rem(row, height), x]
            }
        };
        let which = w.b.div(component, 4);
        indices.push(w.b.rem(component, 4));
        let mut number = w.b.number(ty, 0.0);
        for (at, chunk) in chunks.iter().enumerate() {
            let (is_it, own) = (w.b.eq(which, at as i32), w.load(chunk, &indices));
            let own = w.b.convert(ty, own);
            number = w.b.select(is_it, own, number);
        }
        let bound = Some(values)
            .filter(|it| !it.fractions || !it.wide)
            .map(|it| if it.fractions { Values::FLOATS } else { it });
        w.finish(
            &[(&[number], values.wide)],
            Forecast::new(vec![bound]).with_whole_components(vec![u8::MAX]),
        )
    }

    fn kind(&self) -> ArrayKind {
        self.kind
    }
}
