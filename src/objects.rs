//! Objects, arrays of objects and strings, as arguments and as results.

use std::sync::Arc;

use percell_core::data::{Element, Shape};
use percell_core::{Error, ErrorKind, Result};
use percell_signature::structure::{self, Part, Rows, Structure};
use percell_signature::{ArrayType, Descriptor, View};

use crate::argument::Passed;
use crate::binding::describe;
use crate::buffer::Contents;
use crate::{Argument, Array, Buffer, Device};

/// Named values, which a kernel reads as an object's properties.
///
/// ```
/// # let device = percell::Device::new()?;
/// let kernel = device.kernel("function ({ dt, wind }) { return wind[1] * dt; }").output([1]).build()?;
/// let settings = percell::Object::new().field("dt", 0.25).field("wind", &[1.0, 6.0]);
/// assert_eq!(kernel.run((settings,))?.to_vec()?, [1.5]);
/// # Ok::<(), percell::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Object<'a>(Vec<(String, Argument<'a>)>);

/// An array of objects, given as one array for each property. All of those have its length.
///
/// ```
/// # use percell::{Objects, Strings};
/// # let device = percell::Device::new()?;
/// let source = "function (balls) {
///     const { at, kind } = balls[this.thread.x];
///     return { height: at[1], shines: kind === 'metal' };
/// }";
/// let balls = Objects::new().field("at", &[[0, 1], [2, 5]]).field("kind", Strings::new(["metal", "glass"]));
/// let result = device.kernel(source).build()?.run((balls,))?;
/// assert_eq!(result.field("height")?.to_vec()?, [1.0, 5.0]);
/// assert_eq!(result.field("shines")?.to_vec()?, [1.0, 0.0]);
/// # Ok::<(), percell::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Objects<'a>(Object<'a>);

/// An array of strings, which a kernel can compare. It is compiled for each set of them.
#[derive(Clone, Debug)]
pub struct Strings(Argument<'static>);

impl<'a> Object<'a> {
    /// One with no properties.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a property, or replaces it.
    pub fn field(mut self, name: impl Into<String>, value: impl Into<Argument<'a>>) -> Self {
        let name = name.into();
        self.0.retain(|it| it.0 != name);
        self.0.push((name, value.into()));
        self
    }
}

impl<'a> Objects<'a> {
    /// One with no properties yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a property, or replaces it. The `column` has an element for each object: a number, a row, a
    /// [string](Strings) or [another object](Objects).
    pub fn field(self, name: impl Into<String>, column: impl Into<Argument<'a>>) -> Self {
        Self(self.0.field(name, column))
    }
}

impl Strings {
    /// Copies them.
    pub fn new<T: AsRef<str>>(strings: impl IntoIterator<Item = T>) -> Self {
        let strings = Vec::from_iter(strings);
        let mut options = Vec::from_iter(strings.iter().map(T::as_ref));
        options.sort_unstable();
        options.dedup();
        let position = |it: &T| options.partition_point(|&option| option < it.as_ref()) as u32;
        let selector = Array::from_vec(strings.iter().map(position).collect(), [strings.len()]);
        Self(choice(1, selector.into(), options.into_iter().map(String::from)))
    }
}

impl<'a> From<Object<'a>> for Argument<'a> {
    fn from(object: Object<'a>) -> Self {
        objects(0, object.0)
    }
}

impl<'a> From<Objects<'a>> for Argument<'a> {
    fn from(Objects(Object(columns)): Objects<'a>) -> Self {
        let length = |column| outer_lengths(column).map(|it| it[0]);
        let fault = match columns.first().map(|it| length(&it.1)) {
            None => "has objects with no properties".to_owned(),
            Some(first) => {
                match columns.iter().find(|it| first.is_none() || length(&it.1) != first) {
                    Some((name, _)) => format!(
                        "has a column `{name}` that is no array, or not as long as the first"
                    ),
                    None => return objects(1, columns),
                }
            }
        };
        Self(Passed::Malformed(fault))
    }
}

impl From<Strings> for Argument<'_> {
    fn from(strings: Strings) -> Self {
        strings.0
    }
}

impl From<&str> for Argument<'_> {
    fn from(text: &str) -> Self {
        Self(Passed::Structure(Arc::new(Structure(vec![Part::String(text.into())])), Vec::new()))
    }
}

/// So many arrays inside each other, which have the first leaf's lengths. Their element is the next part.
fn arrays(axes: usize) -> Vec<Part> {
    let array =
        |depth| Part::Array { rows: Rows { leaf: 0, depth: depth as u8 }, element: depth + 1 };
    (0..axes).map(array).collect()
}

/// Objects in so many dimensions, which each column starts with.
pub(crate) fn objects(axes: usize, columns: Vec<(String, Argument<'_>)>) -> Argument<'_> {
    let (mut parts, rows) = (arrays(axes), Rows { leaf: 0, depth: axes as u8 });
    let (names, leaves): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
    let fields = names.into_iter().zip(axes + 1..).collect();
    parts.push(Part::Object(structure::Object { rows, fields, ..Default::default() }));
    parts.extend((0..leaves.len()).map(Part::Leaf));
    graft(parts, leaves, axes)
}

/// Strings in so many dimensions. The `selector` has the position of each among the `options`.
pub(crate) fn choice(
    axes: usize,
    selector: Argument<'_>,
    options: impl Iterator<Item = String>,
) -> Argument<'_> {
    let (mut parts, mut options) = (arrays(axes), Vec::from_iter(options.map(Part::String)));
    options.extend(options.is_empty().then_some(Part::Undefined));
    parts.push(Part::Choice { selector: 0, options: (axes + 1..).take(options.len()).collect() });
    parts.append(&mut options);
    Argument(Passed::Structure(Arc::new(Structure(parts)), vec![selector]))
}

/// Puts each leaf that is a structure in its part's place, without its first `axes` arrays.
fn graft<'a>(mut parts: Vec<Part>, mut leaves: Vec<Argument<'a>>, axes: usize) -> Argument<'a> {
    for at in 0..parts.len() {
        let Part::Leaf(leaf) = parts[at] else { continue };
        let Passed::Structure(inner, own) = leaves[leaf].0.clone() else { continue };
        let (first_part, first_leaf) = (parts.len(), leaves.len());
        parts.extend(inner.0.iter().cloned());
        parts[first_part..]
            .iter_mut()
            .for_each(|it| it.renumber(|it| first_part + it, |it| first_leaf + it));
        leaves.extend(own);
        (parts[at], leaves[leaf]) = (parts[first_part].clone(), Argument::omitted());
        for _ in 0..axes {
            if let Part::Array { rows, element } = parts[at] {
                // The arrays around it may take their lengths from this leaf.
                (parts[at], leaves[leaf]) = (parts[element].clone(), leaves[rows.leaf].clone());
            }
        }
    }
    Argument(Passed::Structure(Arc::new(Structure(parts)), leaves))
}

/// The arrays that a structure starts with: the leaf that has their lengths, how many they are, and
/// the part inside them.
fn outer_arrays(structure: &Structure) -> (usize, usize, usize) {
    let (mut leaf, mut axes, mut inside) = (0, 0, 0);
    while let Part::Array { rows, element } = structure.0[inside] {
        (leaf, axes, inside) = (rows.leaf, axes + 1, element);
    }
    (leaf, axes, inside)
}

/// The lengths of an array, or of the arrays that a structure starts with.
pub(crate) fn outer_lengths(value: &Argument<'_>) -> Option<Shape> {
    let (array, axes) = match &value.0 {
        Passed::Structure(structure, leaves) => {
            let (leaf, axes, _) = outer_arrays(structure);
            (leaves.get(leaf)?, Some(axes))
        }
        _ => (value, None),
    };
    let Ok(Descriptor::Array(_, shape)) = describe(array) else { return None };
    Shape::new(&shape[..axes.unwrap_or(shape.len())])
}

impl<'a> Argument<'a> {
    /// Any structure. A leaf may be a structure too.
    #[doc(hidden)]
    pub fn structure(structure: Arc<Structure>, leaves: Vec<Self>) -> Self {
        match leaves.iter().any(|it| matches!(it.0, Passed::Structure(..))) {
            true => graft(structure.0.clone(), leaves, 0),
            false => Self(Passed::Structure(structure, leaves)),
        }
    }
}

impl Device {
    /// A buffer of a structure whose arrays are on this device already.
    pub(crate) fn structured(&self, structure: Argument<'static>) -> Result<Buffer> {
        let shape = outer_lengths(&structure).ok_or_else(|| {
            Error::new(ErrorKind::Argument, "the upload is not an array or a picture")
        })?;
        let ty = ArrayType::typed(Element::F32);
        let mut contents = Contents::new(self, ty, shape, shape.len());
        contents.structure = Some(structure);
        Ok(Buffer::new(contents))
    }
}

impl Buffer {
    /// Its structure and leaves, and what each of its cells is there.
    fn cell(&self) -> Option<(&Structure, &[Argument<'static>], &Part)> {
        let Passed::Structure(structure, leaves) = &self.0.structure.as_ref()?.0 else {
            return None;
        };
        Some((structure, leaves, &structure.0[outer_arrays(structure).2]))
    }

    fn properties(&self) -> &[(String, usize)] {
        if let Some((.., Part::Object(object))) = self.cell() { &object.fields } else { &[] }
    }

    /// The names of its objects' properties. It has none unless it holds objects.
    pub fn field_names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.properties().iter().map(|it| it.0.as_str())
    }

    /// One property of each of its objects. That copies nothing.
    pub fn field(&self, name: &str) -> Result<Buffer> {
        let (Some((structure, leaves, _)), Some(&(_, at))) =
            (self.cell(), self.properties().iter().find(|it| it.0 == name))
        else {
            let names = Vec::from_iter(self.field_names()).join("`, `");
            let help = if names.is_empty() {
                "it holds no objects".into()
            } else {
                format!("it has `{names}`")
            };
            return Err(Error::new(
                ErrorKind::Output,
                format!("the result has no property `{name}`"),
            )
            .with_help(help));
        };
        if let Part::Leaf(leaf) = structure.0[at] {
            return self.0.device.upload(&leaves[leaf]);
        }
        let mut narrowed = structure.clone();
        narrowed.0[outer_arrays(structure).2] = structure.0[at].clone();
        self.0.device.structured(Argument(Passed::Structure(Arc::new(narrowed), leaves.to_vec())))
    }

    /// Its strings, in the order of [`Self::to_vec`].
    pub fn to_strings(&self) -> Result<Vec<String>> {
        let wrong = || Error::new(ErrorKind::Output, "the result holds no strings");
        let (options, selector) = self.strings().ok_or_else(wrong)?;
        let string = |at: u32| options.get(at as usize).copied().unwrap_or_default().to_owned();
        Ok(selector.to_vec_as()?.into_iter().map(string).collect())
    }

    /// If it holds strings: those that it may, and the position of each cell's among them.
    #[doc(hidden)]
    pub fn strings(&self) -> Option<(Vec<&str>, &Buffer)> {
        let (structure, leaves, Part::Choice { selector, options }) = self.cell()? else {
            return None;
        };
        let string = |&at: &usize| {
            if let Part::String(it) = &structure.0[at] { Some(it.as_str()) } else { None }
        };
        Some((options.iter().map(string).collect::<Option<_>>()?, leaves[*selector].buffer()?))
    }

    /// Whether its numbers are 1 and 0 for `true` and `false`. Only a property's are known to be.
    pub fn holds_booleans(&self) -> bool {
        self.0.ty.view == View::Booleans
    }

    /// How many numbers it holds, in all its properties.
    #[doc(hidden)]
    pub fn count(&self) -> usize {
        let leaves = |it: &Argument<'_>| it.buffers().map(Self::count).sum();
        self.0.structure.as_ref().map_or(self.0.shape.elements(), leaves)
    }

    /// Refuses one that holds objects or strings.
    pub(crate) fn check_numbers(&self) -> Result<()> {
        match self.0.structure {
            None => self.check_open(),
            Some(_) => Err(Error::new(
                ErrorKind::Output,
                "the result holds objects or strings, and not only numbers",
            )
            .with_help("in Rust, read each `field` by itself; or return an array of numbers")),
        }
    }
}
