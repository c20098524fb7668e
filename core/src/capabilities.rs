//! What a backend can leave to core.

use crate::data::Element;
use crate::expansion;
use crate::ir::{Extension, Intrinsic, Module, Output};
use crate::{Error, ErrorKind, Result};

/// The parts of the IR that a device runs as specified. The default is every operation, and no
/// intrinsic or extension.
///
/// Each field says what a backend that clears it can rely on in a prepared module.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Capabilities {
    /// Whether it has `F64`.
    ///
    /// If not, no value, table or local has that type. [`Module::uniforms`] and a launch's scalars
    /// stay as they were, and an `F64` among them is read only as an [`Ambient::Part`].
    ///
    /// [`Module::uniforms`]: crate::ir::Module::uniforms
    /// [`Ambient::Part`]: crate::ir::Ambient::Part
    pub f64: bool,

    /// Whether it has `I32` and `U32`. Clearing it also clears [`Self::f64`].
    ///
    /// If not, every value is a `Bool` or an `F32`, every table and local holds `F32`s, and there
    /// is no `Convert`, `Bitcast`, `Remainder`, shift or `Trunc`. Then:
    ///
    /// - A cell's coordinates, sizes, lengths and integer uniforms are read only as
    ///   [`Ambient::Part`]s: `Whole`, or `High` and `Low` where they may pass 2^24.
    ///   [`Launch::quantity`] and [`Part::of`] give their contents.
    /// - An integer input is read by [`Op::LoadPart`]: `Whole` for elements of 8 and 16 bits, and
    ///   `High` and `Low` for those of 32.
    /// - An index is a whole, finite `F32`. It may still be negative or past the end.
    /// - A load from an input that [is wide] has two operands for each dimension, `high` and then
    ///   `low`, for the index `high * 65536 + low`. `high` is from -32768 to 32767 and `low` from 0
    ///   to 65535.
    /// - A `For`'s count and index are whole `F32`s, and its `max_repeats` is known and at most
    ///   2^24. A longer one has become a `Loop`.
    ///
    /// The emulation needs only `floor`, comparisons, and sums and products that are exact whenever
    /// an `F32` can hold the result.
    ///
    /// [`Ambient::Part`]: crate::ir::Ambient::Part
    /// [`Launch::quantity`]: crate::backend::Launch::quantity
    /// [`Part::of`]: crate::ir::Part::of
    /// [`Op::LoadPart`]: crate::ir::Op::LoadPart
    /// [is wide]: crate::ir::Input::is_wide
    pub integers: bool,

    /// Whether its integer operations are defined for every operand.
    ///
    /// If not, they stay within what GLSL ES 3.00 defines, wherever they decide a result:
    ///
    /// - `Divide` and `Remainder` have a dividend of at least 0 and a divisor of at least 1.
    /// - A shift's count is from 0 to 31.
    /// - `Abs` never takes `i32::MIN`.
    /// - A float that is converted to an integer fits it, and is not negative if that is a `U32`.
    ///
    /// Sums, products and negation must still wrap.
    pub total_integers: bool,

    /// Whether it rounds each float operation by itself, in the order given, and keeps denormals.
    ///
    /// If not, it may fuse, reorder and flush. Where core's own code depends on an order, it puts a
    /// `Max` with the least finite `F32` in the way, which the backend must keep.
    pub strict_floats: bool,

    /// Whether `F32` `Divide` and `Sqrt` are correctly rounded.
    ///
    /// If not, they need only be within 3 ulp, for divisors from 2^-126 to 2^126. Core corrects them
    /// where an exact result is promised: whole quotients of whole numbers up to 2^24, division by
    /// a power of two, and the roots of perfect squares.
    pub exact_division: bool,

    /// Whether `F32` `Min` and `Max` give NaN for a NaN, and put -0 below 0.
    ///
    /// If not, they may give either operand when one is NaN or both are zeros.
    pub exact_min_max: bool,

    /// Whether it compiles a sum of thousands of terms in good time.
    ///
    /// If not, core turns such a sum back into a loop where it can.
    pub long_code: bool,

    /// How deep its branches and loops may nest, if that is less than a CPU allows. A module that
    /// nests deeper is refused before it gets there.
    pub max_nesting: Option<usize>,

    /// The intrinsics on `F32` that it implements itself. No other `Call` remains, but for an
    /// extension's.
    pub intrinsics: Vec<Intrinsic>,

    /// Which of `I32`, `U32` and `F64` it can write. An output of another becomes two or three
    /// outputs of `F32`s that add up to it.
    pub outputs: Vec<Element>,

    /// The extensions that it has. A module that uses another is refused before it gets there.
    /// `DoublePrecision` and `Checks` need [`Self::f64`].
    pub extensions: Vec<Extension>,

    /// Whether it divides integers by constants faster than core would, through floats.
    #[doc(hidden)]
    pub divides_by_constants: bool,

    /// Whether it [reschedules](crate::passes::reschedule), and so needs each module's
    /// [earlier form](Module::before_lowering).
    #[doc(hidden)]
    pub reschedules: bool,
}

impl Default for Capabilities {
    fn default() -> Self {
        Self {
            f64: true,
            integers: true,
            total_integers: true,
            strict_floats: true,
            exact_division: true,
            exact_min_max: true,
            long_code: true,
            max_nesting: None,
            intrinsics: Vec::new(),
            outputs: Vec::new(),
            extensions: Vec::new(),
            divides_by_constants: false,
            reschedules: false,
        }
    }
}

impl Capabilities {
    /// Adds an extension.
    #[must_use]
    pub fn with(mut self, extension: Extension) -> Self {
        self.extensions.push(extension);
        self
    }

    /// Refuses an extension that they lack. `backend` is what the message calls their owner.
    #[doc(hidden)]
    pub fn require(&self, extension: Extension, backend: &str) -> Result<()> {
        let doubles = self.f64 && self.integers;
        let (usable, lack, help) = match extension {
            Extension::DoublePrecision => {
                (doubles, "has no double precision", "a CPU backend, or `auto`")
            }
            Extension::Checks => (doubles, "has no checked mode", "`cpu` or `auto`"),
            Extension::Glsl => (true, "can't call native GLSL functions", "`gles`"),
        };
        if usable && self.extensions.contains(&extension) {
            return Ok(());
        }
        Err(Error::new(ErrorKind::Unsupported, format!("{backend} {lack}"))
            .with_help(format!("run the kernel on {help}")))
    }

    /// How many outputs of `F32`s stand for one of `module`'s, unless it is written as it is.
    #[doc(hidden)]
    pub fn terms(&self, module: &Module, output: Output) -> Option<usize> {
        match output.element() {
            element if self.outputs.contains(&element) => None,
            Element::F64 if module.uses(Extension::DoublePrecision) => None,
            Element::F64 => Some(expansion::MAX_TERMS),
            Element::I32 | Element::U32 => Some(2),
            _ => None,
        }
    }

    /// What a shading language with integers offers, such as GLSL ES 3.00: only [`Self::integers`].
    pub fn shader() -> Self {
        Self { integers: true, ..Self::floats_only() }
    }

    /// What GLSL ES 1.00 offers: nothing that can be cleared.
    pub fn floats_only() -> Self {
        Self {
            f64: false,
            integers: false,
            total_integers: false,
            strict_floats: false,
            exact_division: false,
            exact_min_max: false,
            long_code: false,
            ..Self::default()
        }
    }
}
