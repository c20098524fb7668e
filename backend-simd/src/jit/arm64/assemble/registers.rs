//! What each register is for.
//!
//! | Register | Use |
//! | --- | --- |
//! | `x0` to `x15`, `x22` to `x28` | Allocated scalars |
//! | `x16`, `x17`, `v31` | Scratch, within one operation |
//! | `x18` | Never touched: Android and macOS reserve it |
//! | `x19` | The frame, which is on the heap |
//! | `w20` | The effort that is left until the next poll |
//! | `x21` | The pool of constants |
//! | `v0` to `v30` | Allocated vectors |

use crate::jit::function::{Location, PerClass};

/// How many registers of each class are allocated.
pub const REGISTER_COUNTS: PerClass<u8> = [23, 31, 0];

pub const SCRATCH: [u8; 2] = [16, 17];
pub const SCRATCH_VECTOR: u8 = 31;
pub const FRAME: u8 = 19;
pub const FUEL: u8 = 20;
pub const POOL: u8 = 21;
/// With the link register after it, it makes up the frame record.
pub const FRAME_POINTER: u8 = 29;
/// The stack pointer as a base or beside an immediate sum.
pub const STACK: u8 = 31;
/// The same number elsewhere: it reads as zero, and ignores what is written.
pub const ZERO: u8 = 31;

/// The processor's number for one of the allocator's scalar registers. Vectors keep theirs.
pub fn general(register: u8) -> u8 {
    if register < SCRATCH[0] { register } else { register + (POOL + 1 - SCRATCH[0]) }
}

/// The number of the register that an operation's constraints asked for.
pub fn register(location: Location) -> u8 {
    match location {
        Location::Register(register) => register,
        _ => unreachable!("the operation asked for a register"),
    }
}
