//! The text form of a module, for people and tests. It is not stable.
//!
//! ```text
//! input0: f32[] max 1024              ; `max` is its `max_elements`
//! assume input0.length0 in [0, 1024]  ; `in` is a promise of the front end
//! cell -> f32x1 {
//!   %0: f32 = for %1: i32 < input0.length0 (%2: f32 = 0.0) max 1024 {
//!     %3: f32 = input0[%1]
//!     %4: f32 = add %2, %3
//!     repeat (%4)
//!   }
//!   yield %0
//! }
//! ```
//!
//! It holds all of a module but the spans. `core/tests/passes/input.ir` shows every construct.

mod cursor;
mod parse;
mod print;

use std::fmt::Debug;

pub use parse::parse;
pub(super) use print::name_of;

/// A variant's name in snake case, which is how the text spells it.
fn word(variant: impl Debug) -> String {
    let mut word = String::new();
    for letter in format!("{variant:?}").chars().filter(char::is_ascii_alphanumeric) {
        if letter.is_ascii_uppercase() && !word.is_empty() {
            word.push('_');
        }
        word.push(letter.to_ascii_lowercase());
    }
    word
}
