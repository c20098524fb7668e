//! The math library, and what core rewrites for devices that lack something.

mod accuracy;
mod careless;
mod doubles;
mod exactness;
mod floats;
mod harness;
mod integers;
mod programs;
mod random;
