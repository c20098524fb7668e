//! The math library, and what core rewrites for devices that lack something.

mod accuracy;
mod careless;
mod exactness;
mod harness;
mod random;
