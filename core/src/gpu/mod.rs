//! The rules that hold for any GPU, whatever interface drives it.
//!
//! | A GPU backend must | With |
//! | --- | --- |
//! | Find out what a device really does | [`SelfTest`], [`shift_test`] |
//! | Keep within what a software driver can compile | [`fit_for_software`] |
//! | Choose what one invocation computes | [`Scheduler`], [`quads`] |
//! | Keep a driver from simplifying floats | [`barrier`] |
//! | Split a long run for the driver's watchdog | [`Cost`], [`Pace`], [`Patience`], [`Meter`] |
//! | Report a fault after its run has returned | [`Site`], [`Cases`] |

pub mod barrier;
mod cost;
mod pace;
pub mod quads;
mod schedule;
mod self_test;
pub mod shift_test;
mod software;
mod verdict;

pub use cost::Cost;
pub use pace::{Meter, Pace, Patience};
pub use schedule::{Form, Recipe, Schedule, Scheduler, TILES};
pub use self_test::{Findings, SelfTest};
pub use software::fit_for_software;
pub use verdict::{Cases, Site, Verdict, dropped_work, sound};
