//! Runs a JavaScript function over a grid.
