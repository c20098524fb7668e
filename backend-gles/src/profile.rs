//! How a device keeps its arrays, and how much it can hold.

use percell_gpu::Workarounds;

use crate::Tier;

/// Where numbers are kept on the device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// Each number is the four bytes of an RGBA8 texel.
    Packed,
    /// Arguments are in float textures, and results are packed.
    FloatArguments,
    /// Float textures. A result of four components is packed, as alpha is taken.
    Floats,
    /// Each number's bits are in an integer texture.
    Words,
    /// Storage buffers, and integer textures for what those can't take.
    Buffers,
}

impl Encoding {
    /// Those that a tier can use, best first.
    pub fn of(tier: Tier) -> &'static [Self] {
        match tier {
            Tier::Gles2 => &[Self::Floats, Self::FloatArguments, Self::Packed],
            Tier::Gles3 => &[Self::Words, Self::Packed],
            Tier::Gles31 => &[Self::Buffers],
        }
    }

    pub fn describe(self) -> &'static str {
        match self {
            Self::Packed => "packed RGBA8",
            Self::FloatArguments => "float textures in, packed RGBA8 out",
            Self::Floats => "float textures",
            Self::Words => "integer textures",
            Self::Buffers => "storage buffers",
        }
    }
}

/// What one shader can use.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The longest side of a texture that can be drawn to.
    pub side: usize,
    pub texture_units: usize,
    pub draw_buffers: usize,
    pub storage_blocks: usize,
    pub storage_bytes: usize,
}

impl Limits {
    /// What nearly every phone has; for shaders that are written without a driver.
    pub const TYPICAL: Self = Self {
        side: 4096,
        texture_units: 16,
        draw_buffers: 4,
        storage_blocks: 8,
        storage_bytes: 1 << 27,
    };
}

/// All that planning a run needs to know of a device.
#[derive(Clone, Copy, Debug)]
pub struct Profile {
    pub tier: Tier,
    pub encoding: Encoding,
    pub limits: Limits,
    pub workarounds: Workarounds,
    /// What [`Options::tiles`](crate::Options::tiles) asked for.
    pub tiles: Option<bool>,
    /// What [`Options::work_group_memory`](crate::Options::work_group_memory) asked for.
    pub shares: Option<bool>,
}

impl Profile {
    /// Whether a store to a local array can take a computed index.
    pub fn has_computed_stores(&self) -> bool {
        self.tier.has_integers() && !self.workarounds.contains(Workarounds::CONSTANT_INDEX_STORES)
    }

    /// Whether arrays can be kept in [quads](percell_gpu::quads).
    pub fn has_quads(&self) -> bool {
        matches!(self.encoding, Encoding::Words | Encoding::Buffers)
    }

    /// How many results one shader can write.
    pub fn targets(&self) -> usize {
        match self.encoding {
            Encoding::Words => self.limits.draw_buffers,
            // There are at least four image units, and arguments need blocks too.
            Encoding::Buffers => (self.limits.storage_blocks / 2).clamp(1, 4),
            _ => 1,
        }
    }
}
