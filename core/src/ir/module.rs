//! A whole kernel, and what it declares.

use std::ops::Index;
use std::sync::Arc;

use super::{Ambient, Block, Definition, Extension, MAX_EXACT, Native, Op, Scalar, Type};
use crate::Span;
use crate::data::Element;

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub(crate) u32);

        impl $name {
            /// Its position among the module's others, for tables on the side.
            #[inline]
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids! {
    /// A value of a [`Module`].
    Value;
    /// An [`Input`] of a module.
    InputId;
    /// A [`Table`] of a module.
    TableId;
    /// A [`Local`] of a module.
    LocalId;
    /// A [`Native`] of a module.
    NativeId;
}

/// A read-only array argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Input {
    /// How its elements are stored.
    pub element: Element,
    /// How many dimensions it has, from 1 to 5.
    pub rank: u8,
    /// No launch passes more elements than this.
    pub max_elements: u32,
    /// If the front end promises that every element is whole, their bounds. They include 0.
    pub promised: Option<Bounds>,
}

impl Input {
    /// Whether an index into it may be more than an `F32` holds exactly.
    pub fn is_wide(&self) -> bool {
        self.max_elements > MAX_EXACT
    }
}

/// A constant array.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Table {
    /// The type of its elements; never `Bool`.
    pub ty: Type,
    /// At least one element.
    pub elements: Vec<Scalar>,
}

/// An array that each cell has to itself. An element is undefined until it is set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Local {
    /// The type of its elements; never `Bool`.
    pub ty: Type,
    /// At least 1.
    pub length: u32,
    /// What the front end promises of every number stored in it, if they are whole.
    pub bounds: Option<Bounds>,
}

/// What a cell contributes to one result: one to four numbers of one type.
///
/// Every backend writes `F32`s and [`Self::Pixel`]s, and it gets other elements only if its
/// [capabilities](crate::backend::Capabilities::outputs) list them. A CPU stores every NaN as its
/// type's `NAN`, so that results agree bit for bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Output {
    element: Element,
    components: u8,
}

impl Output {
    /// Red, green, blue and alpha: four `F32`s that are whole and from 0 to 255, stored as bytes.
    #[expect(non_upper_case_globals, reason = "it is matched as a variant is")]
    pub const Pixel: Self = Self::new(Element::U8, 4);

    /// An output whose `element` is `F32`, `F64`, `I32` or `U32`.
    pub const fn new(element: Element, components: u8) -> Self {
        Self { element, components }
    }

    /// An output of `F32`s.
    pub const fn floats(components: u8) -> Self {
        Self::new(Element::F32, components)
    }

    /// How its numbers are stored.
    pub fn element(self) -> Element {
        self.element
    }

    /// How many values a cell yields for it.
    pub fn components(self) -> usize {
        self.components.into()
    }

    /// The type of those values.
    pub fn ty(self) -> Type {
        match self.element {
            Element::I32 => Type::I32,
            Element::U32 => Type::U32,
            Element::F64 => Type::F64,
            _ => Type::F32,
        }
    }
}

/// The least and greatest value that an integer can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    /// The least.
    pub min: i64,
    /// The greatest.
    pub max: i64,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ValueData {
    pub ty: Type,
    pub definition: Definition,
    pub promised: Option<Bounds>,
}

/// The computation of one cell. [`Builder`](crate::Builder) makes one, and `Display` prints it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Module {
    pub(crate) uniforms: Vec<Type>,
    pub(crate) inputs: Vec<Input>,
    pub(crate) tables: Vec<Table>,
    pub(crate) locals: Vec<Local>,
    pub(crate) natives: Vec<Native>,
    /// Each with the place that first needed it.
    pub(crate) extensions: Vec<(Extension, Span)>,
    pub(crate) fast_math: bool,
    pub(crate) outputs: Vec<Output>,
    pub(crate) values: Vec<ValueData>,
    pub(crate) body: Block,
    pub(crate) before_lowering: Option<Arc<Module>>,
}

impl Module {
    /// The types of its scalar arguments. Some may be unused.
    pub fn uniforms(&self) -> &[Type] {
        &self.uniforms
    }

    /// Its array arguments. Some may be unused.
    pub fn inputs(&self) -> &[Input] {
        &self.inputs
    }

    /// Its constant arrays.
    pub fn tables(&self) -> &[Table] {
        &self.tables
    }

    /// Its mutable arrays.
    pub fn locals(&self) -> &[Local] {
        &self.locals
    }

    /// The native functions that it may call.
    pub fn natives(&self) -> &[Native] {
        &self.natives
    }

    /// Whether it needs an extension.
    pub fn uses(&self, extension: Extension) -> bool {
        self.extensions.iter().any(|it| it.0 == extension)
    }

    /// Whether a backend may fuse a product of `F32`s with the sum that is its only use, and add up a
    /// loop's `F32`s in another order.
    pub fn allows_fast_math(&self) -> bool {
        self.fast_math
    }

    /// Its results; at least one.
    pub fn outputs(&self) -> &[Output] {
        &self.outputs
    }

    /// Its code, which yields the components of each output in order.
    pub fn body(&self) -> &Block {
        &self.body
    }

    /// The same computation while its loops, divisions and intrinsics were still whole, if the backend
    /// asked for that to be kept, and otherwise itself.
    #[doc(hidden)]
    pub fn before_lowering(&self) -> &Self {
        self.before_lowering.as_deref().unwrap_or(self)
    }

    /// Every value, in order of [`Value::index`]. Some may be unused.
    pub fn values(&self) -> impl ExactSizeIterator<Item = Value> + use<> {
        (0..self.values.len() as u32).map(Value)
    }

    /// A value's type.
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.values[value.index()].ty
    }

    /// How a value gets its contents.
    #[inline]
    pub fn definition(&self, value: Value) -> &Definition {
        &self.values[value.index()].definition
    }

    /// The operation that computes a value, if one does.
    #[inline]
    pub fn op(&self, value: Value) -> Option<&Op> {
        match self.definition(value) {
            Definition::Op(op) => Some(op),
            _ => None,
        }
    }

    /// A value's contents, if it is a constant.
    pub fn constant(&self, value: Value) -> Option<Scalar> {
        match self.definition(value) {
            Definition::Ambient(Ambient::Constant(scalar)) => Some(*scalar),
            _ => None,
        }
    }

    /// Its contents, if it is a constant or an opaque one.
    #[doc(hidden)]
    pub fn any_constant(&self, value: Value) -> Option<Scalar> {
        match *self.definition(value) {
            Definition::Ambient(Ambient::Constant(it) | Ambient::Opaque(it)) => Some(it),
            _ => None,
        }
    }

    /// Whether a value is [`Ambient::Undefined`].
    pub fn is_undefined(&self, value: Value) -> bool {
        matches!(self.definition(value), Definition::Ambient(Ambient::Undefined(_)))
    }

    /// What the front end promises of an ambient or carried whole number, wherever it decides a result.
    /// It may choose an encoding, but memory safety must not rest on it.
    pub fn promised(&self, value: Value) -> Option<Bounds> {
        self.values[value.index()].promised
    }
}

macro_rules! declarations {
    ($($id:ty => $field:ident: $output:ty;)*) => {$(
        impl Index<$id> for Module {
            type Output = $output;

            fn index(&self, id: $id) -> &$output {
                &self.$field[id.index()]
            }
        }
    )*};
}

declarations! {
    InputId => inputs: Input;
    TableId => tables: Table;
    LocalId => locals: Local;
    NativeId => natives: Native;
}
