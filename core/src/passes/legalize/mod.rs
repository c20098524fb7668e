//! The passes that rewrite what a backend lacks in terms of what it has.

pub mod division;
pub mod doubles;
pub mod floats;
pub mod integers;
pub mod outputs;
mod replace;
mod split;
pub mod total;
