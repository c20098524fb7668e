//! What a user can choose when a device opens.

use percell_core::backend::Capabilities;
use percell_core::ir::Extension;
use percell_core::{Error, ErrorKind, Result};

/// A level of OpenGL ES, and the dialect of GLSL that goes with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Tier {
    /// `gles2`: fragment shaders in GLSL ES 1.00, within the limits of its Appendix A.
    Gles2,
    /// `gles3`: fragment shaders in GLSL ES 3.00.
    Gles3,
    /// `gles31`: compute shaders in GLSL ES 3.10.
    Gles31,
}

impl Tier {
    /// Its name as a backend.
    pub fn name(self) -> &'static str {
        match self {
            Self::Gles2 => "gles2",
            Self::Gles3 => "gles3",
            Self::Gles31 => "gles31",
        }
    }

    /// Whether it is `gles31`. No browser has that, so there this lets its code be left out.
    pub(crate) fn is_compute(self) -> bool {
        !crate::IS_WEB && self == Self::Gles31
    }

    pub(crate) fn has_integers(self) -> bool {
        self != Self::Gles2
    }

    pub(crate) fn capabilities(self) -> Capabilities {
        let dialect =
            if self.has_integers() { Capabilities::shader() } else { Capabilities::floats_only() };
        dialect.with(Extension::Glsl)
    }

    /// The first line of its shaders.
    pub(crate) fn glsl_version(self) -> &'static str {
        match self {
            Self::Gles2 => "#version 100\n",
            Self::Gles3 => "#version 300 es\n",
            Self::Gles31 => "#version 310 es\n",
        }
    }

    /// The least version of OpenGL ES that runs it.
    pub(crate) fn version(self) -> (u32, u32) {
        match self {
            Self::Gles2 => (2, 0),
            Self::Gles3 => (3, 0),
            Self::Gles31 => (3, 1),
        }
    }
}

/// How to open a device. The default is the best tier that works, on the best GPU.
#[derive(Clone, Debug)]
pub struct Options {
    pub(crate) tier: Option<Tier>,
    pub(crate) gpu: Option<usize>,
    pub(crate) packed: bool,
    pub(crate) software: bool,
    pub(crate) tiles: Option<bool>,
    pub(crate) shares: Option<bool>,
}

impl Default for Options {
    fn default() -> Self {
        Self { tier: None, gpu: None, packed: false, software: true, tiles: None, shares: None }
    }
}

impl Options {
    /// The defaults for a backend's name: `gles`, or a [tier's](Tier::name).
    pub fn named(backend: &str) -> Result<Self> {
        let tier =
            [Tier::Gles2, Tier::Gles3, Tier::Gles31].into_iter().find(|it| it.name() == backend);
        if tier.is_none() && backend != "gles" {
            let message = format!("there is no OpenGL ES backend `{backend}`");
            return Err(Error::new(ErrorKind::Unavailable, message)
                .with_help("there are gles, gles2, gles3 and gles31"));
        }
        Ok(Self { tier, ..Self::default() })
    }

    /// Uses this tier or fails.
    #[must_use]
    pub fn tier(mut self, tier: Tier) -> Self {
        self.tier = Some(tier);
        self
    }

    /// Uses the GPU with this index in [`gpus`](crate::gpus) or fails. An adopted context has its
    /// GPU already, so this doesn't apply to one.
    #[must_use]
    pub fn gpu(mut self, index: usize) -> Self {
        self.gpu = Some(index);
        self
    }

    /// Packs floats into RGBA8 textures, whatever else works. That rules out [`Tier::Gles31`].
    #[must_use]
    pub fn packed(mut self, packed: bool) -> Self {
        self.packed = packed;
        self
    }

    /// Whether a driver that runs on the CPU will do when no real GPU works. By default it will.
    #[must_use]
    pub fn software(mut self, allowed: bool) -> Self {
        self.software = allowed;
        self
    }

    /// Has each invocation of a shader compute a tile of several cells in every run that can, or in
    /// none. By default a run does if it is large and its cells share enough work.
    #[must_use]
    pub fn tiles(mut self, always: bool) -> Self {
        self.tiles = Some(always);
        self
    }

    /// Has the invocations of a compute shader's work group share their loads through its memory in every run
    /// that can, or in none. By default a long run that is repeated is timed both ways.
    #[must_use]
    pub fn work_group_memory(mut self, always: bool) -> Self {
        self.shares = Some(always);
        self
    }
}
