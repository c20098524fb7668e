//! Moves the lanes that are still in a loop into as few chunks as possible, and back when it ends.
//!
//! Without this, a loop that most cells leave early would run a whole chunk for each straggler.

use super::mask::LaneBits;
use super::registers::Registers;
use crate::portable::bytecode::{CHUNK, Moved};

/// The pairs of lanes that have traded places, oldest first.
pub type Trades = Vec<[u16; 2]>;

/// Packs the active lanes at the start of the block, if that frees a third of their chunks.
#[inline(never)]
pub fn compact(registers: &mut Registers<'_>, moved: &Moved, trades: &mut Trades) {
    let mask = registers.mask();
    let count = mask.lane_count();
    if 3 * count.div_ceil(CHUNK) > 2 * mask.chunk_count() {
        return;
    }
    let start = trades.len();
    let holes = lanes(mask.lanes(), false, 0);
    trades.extend(lanes(mask.lanes(), true, count).zip(holes).map(|(from, to)| [from, to]));
    exchange(registers, moved, trades[start..].iter());
    registers.activate_first(count);
    registers.set(moved.trades, registers.get(moved.trades) + (trades.len() - start) as u64);
}

/// Undoes a loop's trades.
pub fn expand(registers: &mut Registers<'_>, moved: &Moved, trades: &mut Trades) {
    let start = trades.len() - registers.get(moved.trades) as usize;
    if start < trades.len() {
        exchange(registers, moved, trades[start..].iter().rev());
        trades.truncate(start);
    }
}

/// The lane in which a cell started, given the one it is in.
pub fn home(lane: usize, trades: &Trades) -> usize {
    let undo = |lane, &[a, b]: &[u16; 2]| if lane == a || lane == b { lane ^ a ^ b } else { lane };
    trades.iter().rfold(lane as u16, undo).into()
}

fn exchange<'a>(
    registers: &mut Registers<'_>,
    moved: &Moved,
    trades: impl Iterator<Item = &'a [u16; 2]> + Clone,
) {
    for &register in &moved.registers {
        let words = registers.contents_mut(register).as_flattened_mut();
        trades.clone().for_each(|&[a, b]| words.swap(a.into(), b.into()));
    }
}

/// The lanes from `first` on whose bit is `when`.
fn lanes(bits: &LaneBits, when: bool, first: usize) -> impl Iterator<Item = u16> {
    let mut chunk = first / CHUNK;
    let of = move |chunk| bits.get(chunk).map(|&it: &u16| if when { it } else { !it });
    let mut left = of(chunk).unwrap_or(0) & u16::MAX << (first % CHUNK);
    std::iter::from_fn(move || {
        while left == 0 {
            chunk += 1;
            left = of(chunk)?;
        }
        let lane = chunk * CHUNK + left.trailing_zeros() as usize;
        left &= left - 1;
        Some(lane as u16)
    })
}
