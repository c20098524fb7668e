//! Runs a program with a page that can't be touched right before or right after each buffer.

use percell_core::backend::Target;
use percell_core::data::Element;
use percell_core::ir::unasked;
use region::Protection;

use super::*;

/// Which end of a buffer touches its guard page.
#[derive(Clone, Copy, Debug)]
pub enum End {
    First,
    Last,
}

struct Guarded {
    mapping: region::Allocation,
    start: usize,
    length: usize,
}

impl Guarded {
    fn new(length: usize, end: End) -> Self {
        /// A whole number of pages on any system.
        const GUARD: usize = 1 << 16;
        let open = length.next_multiple_of(GUARD);
        let mapping = region::alloc(open + 2 * GUARD, Protection::NONE).unwrap();
        if open > 0 {
            // SAFETY: This opens a part of the new memory.
            unsafe {
                region::protect(mapping.as_ptr::<u8>().add(GUARD), open, Protection::READ_WRITE)
            }
            .unwrap();
        }
        let start = GUARD + if let End::Last = end { open - length } else { 0 };
        Self { mapping, start, length }
    }

    fn items<T: bytemuck::Pod>(&mut self) -> &mut [T] {
        let start = self.mapping.as_mut_ptr::<u8>().wrapping_add(self.start);
        // SAFETY: These bytes are open, and belong to `self`.
        bytemuck::cast_slice_mut(unsafe { std::slice::from_raw_parts_mut(start, self.length) })
    }

    fn copy_of<'a>(&'a mut self, elements: Elements<'_>) -> Elements<'a> {
        self.items().copy_from_slice(elements.bytes());
        match elements {
            Elements::I8(_) => Elements::I8(self.items()),
            Elements::U8(_) => Elements::U8(self.items()),
            Elements::I16(_) => Elements::I16(self.items()),
            Elements::U16(_) => Elements::U16(self.items()),
            Elements::I32(_) => Elements::I32(self.items()),
            Elements::U32(_) => Elements::U32(self.items()),
            Elements::F32(_) => Elements::F32(self.items()),
            Elements::F64(_) => Elements::F64(self.items()),
            _ => unasked(),
        }
    }
}

/// Like [`outcome`].
pub fn guarded_outcome(
    program: &dyn Program,
    outputs: &[Output],
    launch: &Launch<'_>,
    end: End,
) -> Result<Vec<u32>, ErrorKind> {
    let elements = launch.inputs.iter().map(|it| match it.data {
        Data::Host(elements) => elements,
        _ => unasked(),
    });
    let mut copies: Vec<_> =
        elements.clone().map(|it| Guarded::new(it.bytes().len(), end)).collect();
    let copy = |(guarded, (elements, array)): (_, (_, &Array<'_>))| {
        Array::new(array.shape, Data::Host(Guarded::copy_of(guarded, elements)))
    };
    let inputs: Vec<_> = copies.iter_mut().zip(elements.zip(launch.inputs)).map(copy).collect();

    let bytes = |output: &Output| output.components() * output.element().size();
    let mut results: Vec<_> =
        outputs.iter().map(|it| Guarded::new(bytes(it) * launch.cells(), end)).collect();
    // A cell that is left out must not pass for a zero.
    results.iter_mut().for_each(|it| it.items().fill(0xa5u8));
    let target = |(guarded, output): (_, &Output)| match output.element() {
        Element::U8 => Target::new::<u8>(Guarded::items(guarded)),
        Element::F64 => Target::new::<f64>(Guarded::items(guarded)),
        _ => Target::new::<f32>(Guarded::items(guarded)),
    };
    let mut targets: Vec<_> = results.iter_mut().zip(outputs).map(target).collect();
    let launch = Launch::new(launch.size, launch.uniforms, &inputs);
    program.run_into(&launch, &mut targets).map_err(|it| it.kind())?;
    let bits = |target: &mut Target<'_>| match target.element() {
        Element::U8 => target.bytes().iter().map(|&it| f32::from(it).to_bits()).collect(),
        _ => bytemuck::cast_slice::<u8, u32>(target.bytes()).to_vec(),
    };
    Ok(targets.iter_mut().flat_map(bits).collect())
}
