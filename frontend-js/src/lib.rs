//! Compiles a JavaScript kernel to the IR of percell.
