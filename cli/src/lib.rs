//! The percell command line.
