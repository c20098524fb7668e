//! The memory that generated code fills.

use std::marker::PhantomData;

use percell_core::backend::{Storage, Target};
use percell_core::ir::Output;
use percell_core::{Error, ErrorKind, Result};
use smallvec::SmallVec;

/// Memory for one output, which needn't be initialised.
pub struct Room<'a> {
    start: *mut u8,
    bytes: usize,
    borrow: PhantomData<&'a mut [u8]>,
}

pub type Rooms<'a> = SmallVec<[Room<'a>; 2]>;

// SAFETY: It is an exclusive borrow, and `Frame::compute` requires that threads write apart.
unsafe impl Sync for Room<'_> {}

impl<'a> Room<'a> {
    fn new<T>(memory: &'a mut [T]) -> Self {
        Self { start: memory.as_mut_ptr().cast(), bytes: size_of_val(memory), borrow: PhantomData }
    }

    pub fn of(target: &'a mut Target<'_>) -> Self {
        match target {
            Target::Floats(floats) => Self::new(floats),
            Target::Bytes(bytes) => Self::new(bytes),
            _ => unreachable!("this backend asks for no extension"),
        }
    }

    pub fn holds(&self, output: Output, cells: usize) -> bool {
        let cell_bytes = match output {
            Output::Floats(count @ 1..=4) => 4 * usize::from(count),
            Output::Pixel => 4,
            _ => return false,
        };
        cells.checked_mul(cell_bytes) == Some(self.bytes)
    }

    pub fn address(&self) -> usize {
        self.start.expose_provenance()
    }
}

/// New results of `cells`, unless `fill` gives false. It is given room for `room` cells.
///
/// They aren't cleared first, which for a light kernel takes as long as computing them.
///
/// # Safety
///
/// `room` is at least `cells`, and `fill` sets every byte if it gives true.
pub unsafe fn filled(
    outputs: &[Output],
    [cells, room]: [usize; 2],
    fill: impl FnOnce(&[Room<'_>]) -> Result<bool>,
) -> Result<Option<Vec<Storage>>> {
    let reserve = |&output: &Output| {
        Ok(match output {
            Output::Pixel => Storage::Bytes(reserved(room * 4)?),
            _ => Storage::Floats(reserved(room * output.components())?),
        })
    };
    let mut results = outputs.iter().map(reserve).collect::<Result<Vec<_>>>()?;
    let rooms = results.iter_mut().zip(outputs).map(|(result, output)| match result {
        Storage::Bytes(it) => Room::new(&mut it.spare_capacity_mut()[..room * 4]),
        Storage::Floats(it) => {
            Room::new(&mut it.spare_capacity_mut()[..room * output.components()])
        }
        _ => unreachable!("it is one of those"),
    });
    if !fill(&rooms.collect::<Rooms<'_>>())? {
        return Ok(None);
    }
    for (result, output) in results.iter_mut().zip(outputs) {
        // SAFETY: They have that capacity, and the caller vouches for the contents.
        unsafe {
            match result {
                Storage::Bytes(it) => it.set_len(cells * 4),
                Storage::Floats(it) => it.set_len(cells * output.components()),
                _ => unreachable!("it is one of those"),
            }
        }
    }
    Ok(Some(results))
}

fn reserved<T>(count: usize) -> Result<Vec<T>> {
    let mut memory = Vec::new();
    memory.try_reserve_exact(count).map_err(|_| {
        let bytes = count.saturating_mul(size_of::<T>());
        Error::new(ErrorKind::OutOfMemory, format!("out of memory allocating {bytes} bytes"))
    })?;
    #[cfg(target_os = "linux")]
    prefer_huge_pages(memory.spare_capacity_mut());
    Ok(memory)
}

/// The first write to each small page of a new result takes longer than a light kernel's cells there.
#[cfg(target_os = "linux")]
fn prefer_huge_pages<T>(memory: &mut [T]) {
    const HUGE: usize = 2 << 20;
    let start = memory.as_mut_ptr().cast::<u8>();
    let skipped = start.addr().wrapping_neg() % HUGE;
    let length = size_of_val(memory).saturating_sub(skipped) / HUGE * HUGE;
    if length > 0 {
        // SAFETY: These pages are within `memory`, and the advice changes none of their contents.
        unsafe { libc::madvise(start.add(skipped).cast(), length, libc::MADV_HUGEPAGE) };
    }
}
