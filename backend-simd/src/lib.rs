//! The vector backend of percell.
