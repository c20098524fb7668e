//! Values that are more than a number or an array: objects, arrays of objects, strings and functions.
//!
//! Such a value is a [`Structure`], which is compiled in, and its *leaves*, which are passed like any
//! other number or array. An array of objects has a leaf for each property, its *column*.
//!
//! ```text
//! [{ r: 2, kind: 'a' }, { r: 3, kind: 'b' }]
//!
//! 0 Array of 1        2 Leaf 0                leaf 0: [2, 3]
//! 1 { r: 2, kind: 3 } 3 Choice by leaf 1 of   leaf 1: [0, 1]
//!                       4 'a' or 5 'b'
//! ```

/// A graph of parts, of which the first is the value itself. They refer to each other by position.
#[derive(Clone, Debug, PartialEq)]
pub struct Structure(pub Vec<Part>);

/// A value, or one for each element of the arrays that it lies in.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "each variant says what its fields are")]
pub enum Part {
    /// The leaf with this number, at the indices that lead here.
    Leaf(usize),
    Undefined,
    /// In place of a property that only some of an array's objects have.
    Absent,
    Null,
    String(String),
    Object(Object),
    /// An array whose elements are each a part of their own.
    Tuple(Vec<usize>),
    /// An array whose length is the next one of the leaf that shapes its `rows`.
    Array {
        rows: Rows,
        element: usize,
    },
    /// The option that the leaf `selector` has the position of.
    Choice {
        selector: usize,
        options: Vec<usize>,
    },
    /// The kernel's outer function with the number `source`. The other two are objects.
    Function {
        source: usize,
        variables: usize,
        properties: usize,
    },
    /// A property that is read or written by calling a function.
    Accessor {
        get: Option<usize>,
        set: Option<usize>,
    },
    /// What the language calls by this path, such as `Math.sin`.
    Builtin(String),
    /// What no kernel can use, and why, as the end of a sentence about it.
    Opaque(String),
}

/// The arrays that a part lies in. Their lengths are the first `depth` of a leaf's.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[expect(missing_docs, reason = "the type says what they are")]
pub struct Rows {
    pub leaf: usize,
    pub depth: u8,
}

/// Named parts.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Object {
    /// The arrays that it lies in.
    pub rows: Rows,
    /// Its own properties, in order.
    pub fields: Vec<(String, usize)>,
    /// Where any other property is looked up.
    pub prototype: Option<usize>,
    /// What tells it from the call's other objects.
    pub identity: Identity,
    /// Whether it has more properties, which the kernel never names.
    pub is_partial: bool,
}

/// A number above 0 that only one object in a call has.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Identity {
    /// It occurs nowhere else.
    #[default]
    Unique,
    /// This one.
    Fixed(u32),
    /// The one in this leaf.
    Column(usize),
}

impl Part {
    /// Changes each number by which it refers to a part or to a leaf.
    pub fn renumber(&mut self, part: impl Fn(usize) -> usize, leaf: impl Fn(usize) -> usize) {
        let part = |it: &mut usize| *it = part(*it);
        let leaf = |it: &mut usize| *it = leaf(*it);
        match self {
            Self::Leaf(it) => leaf(it),
            Self::Object(Object { rows, fields, prototype, identity, .. }) => {
                fields.iter_mut().map(|it| &mut it.1).chain(prototype).for_each(part);
                if rows.depth > 0 {
                    leaf(&mut rows.leaf);
                }
                if let Identity::Column(it) = identity {
                    leaf(it);
                }
            }
            Self::Tuple(elements) => elements.iter_mut().for_each(part),
            Self::Array { rows, element } => {
                leaf(&mut rows.leaf);
                part(element);
            }
            Self::Choice { selector, options } => {
                leaf(selector);
                options.iter_mut().for_each(part);
            }
            Self::Function { variables, properties, .. } => {
                [variables, properties].into_iter().for_each(part);
            }
            Self::Accessor { get, set } => get.iter_mut().chain(set).for_each(part),
            Self::Undefined
            | Self::Absent
            | Self::Null
            | Self::String(_)
            | Self::Builtin(_)
            | Self::Opaque(_) => {}
        }
    }
}
