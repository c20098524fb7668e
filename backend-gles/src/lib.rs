//! The OpenGL ES backends of percell.
