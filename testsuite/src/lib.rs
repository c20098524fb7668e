//! The conformance suite of percell, for any backend.
