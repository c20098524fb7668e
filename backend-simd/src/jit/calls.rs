//! How generated code calls the [math functions](crate::math) of doubles.
//!
//! It writes a *request* to the first of its local slots, and calls back as it does to poll. The answer
//! replaces the first operand.

use crate::math;

/// The function's number, or 0 while there is no request.
pub const FUNCTION: usize = 0;
/// Not 0 in the lanes that need an answer.
pub const LANES: usize = 1;
/// For each operand, a slot of its low words and one of its high words.
pub const OPERANDS: [usize; 2] = [2, 4];
pub const SLOTS: usize = 6;

/// Answers the request in these slots, and returns whether there was one.
pub fn answer(slots: &mut [u32]) -> bool {
    let lanes = slots.len() / SLOTS;
    let function = std::mem::take(&mut slots[FUNCTION * lanes]);
    if function == 0 {
        return false;
    }
    let function = math::function(function);
    for lane in 0..lanes {
        if slots[LANES * lanes + lane] == 0 {
            continue;
        }
        let places = OPERANDS.map(|slot| [slot * lanes + lane, (slot + 1) * lanes + lane]);
        let [a, b] = places.map(|[low, high]| u64::from(slots[high]) << 32 | u64::from(slots[low]));
        let (result, [low, high]) = (function(a, b), places[0]);
        (slots[low], slots[high]) = (result as u32, (result >> 32) as u32);
    }
    true
}
