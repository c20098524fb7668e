//! The life of GL objects.
//!
//! An object may be dropped on any thread, so dropping only puts it in a bin. The next stretch of
//! work deletes it, or keeps its memory for another array of the same size.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

use glow::HasContext;
use percell_core::{ErrorKind, Result};

use super::{Gl, failed};
use crate::layout::Format;

const MAX_SPARES: usize = 64;
const MAX_SPARE_BYTES: usize = 256 << 20;

#[derive(Clone, Copy, Debug)]
pub(super) enum Name {
    Texture(glow::Texture),
    Buffer(glow::Buffer),
    Framebuffer(glow::Framebuffer),
    VertexArray(glow::VertexArray),
    Program(glow::Program),
    Stage(glow::Shader),
}

/// The memory that an object has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Memory {
    Texture { format: Format, width: usize, height: usize },
    Buffer { bytes: usize },
}

impl Memory {
    fn bytes(self) -> usize {
        match self {
            Self::Texture { format, width, height } => format.texel_bytes() * width * height,
            Self::Buffer { bytes } => bytes,
        }
    }
}

type Bin = Arc<Mutex<Vec<(Name, Option<Memory>)>>>;

/// An object that we own.
#[derive(Debug)]
pub(super) struct Object {
    name: Name,
    memory: Option<Memory>,
    bin: Bin,
}

impl Object {
    pub fn name(&self) -> Name {
        self.name
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        self.bin.lock().unwrap_or_else(PoisonError::into_inner).push((self.name, self.memory));
    }
}

/// The objects that nobody is using.
#[derive(Default)]
pub(super) struct Stock {
    bin: Bin,
    /// Oldest first.
    spares: VecDeque<(Name, Memory)>,
}

impl Gl {
    /// Takes charge of what a `create_` function gave.
    pub(super) fn own(&mut self, created: Result<Name, String>) -> Result<Object> {
        match created {
            Ok(name) => Ok(Object { name, memory: None, bin: self.stock.bin.clone() }),
            Err(message) => self.check().and(Err(failed(message))),
        }
    }

    /// A spare object with this memory, or a new one from `create`.
    pub(super) fn allocate(
        &mut self,
        memory: Memory,
        create: impl Fn(&mut Self) -> Result<Object>,
    ) -> Result<Object> {
        let spare = self.stock.spares.iter().position(|it| it.1 == memory);
        let mut object = match spare.and_then(|at| self.stock.spares.remove(at)) {
            Some((name, _)) => self.own(Ok(name))?,
            None => {
                self.check()?;
                let attempt = |gl: &mut Self| create(gl).and_then(|it| gl.check().map(|()| it));
                attempt(self).or_else(|error| {
                    if error.kind() != ErrorKind::OutOfMemory {
                        return Err(error);
                    }
                    self.trim();
                    attempt(self)
                })?
            }
        };
        object.memory = Some(memory);
        Ok(object)
    }

    /// Empties the bin.
    pub(super) fn sweep(&mut self) {
        let bin = &self.stock.bin;
        let dropped = std::mem::take(&mut *bin.lock().unwrap_or_else(PoisonError::into_inner));
        for (name, memory) in dropped {
            match memory.filter(|it| it.bytes() <= MAX_SPARE_BYTES) {
                Some(memory) => self.stock.spares.push_back((name, memory)),
                None => self.delete(name),
            }
        }
        let mut bytes: usize = self.stock.spares.iter().map(|it| it.1.bytes()).sum();
        while (bytes > MAX_SPARE_BYTES || self.stock.spares.len() > MAX_SPARES)
            && let Some((name, memory)) = self.stock.spares.pop_front()
        {
            bytes -= memory.bytes();
            self.delete(name);
        }
    }

    /// Deletes every object that nobody is using.
    pub fn trim(&mut self) {
        self.sweep();
        std::mem::take(&mut self.stock.spares).into_iter().for_each(|(name, _)| self.delete(name));
    }

    fn delete(&self, name: Name) {
        // SAFETY: current, and each name reaches here once, after its `Object` was dropped.
        unsafe {
            match name {
                Name::Texture(it) => self.api.delete_texture(it),
                Name::Buffer(it) => self.api.delete_buffer(it),
                Name::Framebuffer(it) => self.api.delete_framebuffer(it),
                Name::VertexArray(it) => self.api.delete_vertex_array(it),
                Name::Program(it) => self.api.delete_program(it),
                Name::Stage(it) => self.api.delete_shader(it),
            }
        }
    }
}
