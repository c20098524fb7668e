//! The life of GL objects.
//!
//! An object may be dropped on any thread, so dropping only puts it in a bin. The next session deletes it.

use std::sync::{Arc, Mutex};

use glow::HasContext;
use percell_core::Result;
use percell_gpu::{Allocation, lock};

use super::{Gl, failed};
use crate::layout::Format;

#[derive(Clone, Copy, Debug)]
pub(super) enum Name {
    Texture(glow::Texture),
    Buffer(glow::Buffer),
    Framebuffer(glow::Framebuffer),
    VertexArray(glow::VertexArray),
    Program(glow::Program),
    Stage(glow::Shader),
    Fence(glow::Fence),
    #[cfg(target_arch = "wasm32")]
    Query(glow::Query),
}

// SAFETY: a fence is a pointer, but one that only GL looks into, on the thread of its context.
unsafe impl Send for Name {}
// SAFETY: likewise.
unsafe impl Sync for Name {}

/// The memory that an object has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Memory {
    Texture { format: Format, width: usize, height: usize },
    Buffer { bytes: usize },
}

pub(super) type Bin = Arc<Mutex<Vec<Name>>>;

/// An object that we own.
#[derive(Debug)]
pub(super) struct Object {
    pub name: Name,
    bin: Bin,
}

/// A texture or a buffer, which is kept for another array of its size once it is dropped.
pub(super) type Pooled = Allocation<Memory, Object>;

impl Drop for Object {
    fn drop(&mut self) {
        lock(&self.bin).push(self.name);
    }
}

impl Gl {
    /// Takes charge of what a `create_` function gave.
    pub(super) fn own(&mut self, created: Result<Name, String>) -> Result<Object> {
        match created {
            Ok(name) => Ok(Object { name, bin: self.bin.clone() }),
            Err(message) => self.check().and(Err(failed(message))),
        }
    }

    /// A spare object with this memory, or a new one from `create`.
    pub(super) fn allocate(
        &mut self,
        memory: Memory,
        create: impl Fn(&mut Self) -> Result<Object>,
    ) -> Result<Pooled> {
        let bytes = match memory {
            Memory::Texture { format, width, height } => format.texel_bytes() * width * height,
            Memory::Buffer { bytes } => bytes,
        };
        let mut earlier = Ok(());
        let allocation = Allocation::new(self.spares.clone(), memory, bytes, |_| {
            // An earlier call's lack of memory must fail the run, and not be cured by trying again.
            earlier = earlier.clone().and(self.check());
            self.sweep();
            create(self).and_then(|it| self.check_allocation().map(|()| it))
        });
        earlier.and(allocation)
    }

    /// Empties the bin.
    pub(super) fn sweep(&mut self) {
        let dropped = std::mem::take(&mut *lock(&self.bin));
        dropped.into_iter().for_each(|name| self.delete(name));
    }

    /// Deletes every object that nobody is using.
    pub fn trim(&mut self) {
        self.spares.clear();
        self.sweep();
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
                Name::Fence(it) => self.api.delete_sync(it),
                #[cfg(target_arch = "wasm32")]
                Name::Query(it) => self.api.delete_query(it),
            }
        }
    }
}
