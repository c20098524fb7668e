//! Reading arrays: a function for each, from its indices to its element.

use percell_core::data::Element;
use percell_core::ir::*;
use percell_gpu::Workarounds;

use super::expression::Expression;
use super::{Writer, type_name, vector_name};
use crate::layout::Format;
use crate::placement::{Access, Address};
use crate::uniform::Uniform;

/// An input, as one load reads it.
#[derive(Clone, Copy)]
pub struct Array {
    pub number: usize,
    pub element: Element,
    pub rank: usize,
    /// Whether an index may be outside it.
    pub is_checked: bool,
}

impl Array {
    pub fn reader_name(self, prefix: &str) -> String {
        let suffix = if self.is_checked { "" } else { "Inside" };
        format!("{prefix}{}{suffix}", self.number)
    }
}

impl Writer<'_> {
    pub(super) fn load(
        &mut self,
        value: Value,
        id: InputId,
        part: Option<Part>,
        indices: &[Value],
    ) -> Expression {
        let Input { element, rank, .. } = self.module[id];
        let is_checked = self.key.inside.binary_search(&value).is_err();
        let array = Array { number: id.index(), element, rank: rank.into(), is_checked };
        if self.in_quads(array) {
            return self.load_from_quad(value, array, indices);
        }
        let name = self.reader("input", array);
        let wide = self.wide_dimensions(array);
        let arguments =
            indices.chunks(indices.len() / array.rank).enumerate().map(|(at, index)| {
                match index.iter().map(|&it| self.value(it)).collect::<Vec<_>>().as_slice() {
                    [high, low] if at < wide => format!("vec2({high}, {low})"),
                    // Too large to be exact is too large to be inside.
                    [high, low] => format!("{} * 65536.0 + {}", high.operand(), low.operand()),
                    index => index[0].to_string(),
                }
            });
        let call = format!("{name}({})", arguments.collect::<Vec<_>>().join(", "));
        Expression::atom(match part {
            Some(Part::High) if self.has_halves(array) => call + ".x",
            Some(Part::Low) if self.has_halves(array) => call + ".y",
            Some(Part::Whole) if self.has_halves(array) => {
                format!("dot({call}, vec2(65536.0, 1.0))")
            }
            _ => call,
        })
    }

    fn access(&self, array: Array) -> Access {
        self.key.arrays[array.number].expect("every array that a module reads has a place").0
    }

    fn in_quads(&self, array: Array) -> bool {
        matches!(self.key.arrays[array.number], Some((_, true)))
    }

    /// The type of what an array's reader gives.
    fn read_type(&self, array: Array) -> &'static str {
        match array.element.loaded() {
            ty if self.in_quads(array) => vector_name(ty),
            _ if self.has_halves(array) => "vec2",
            ty if self.integers => type_name(ty),
            _ => "float",
        }
    }

    /// Whether an element is read as its high and low parts, in a `vec2`.
    fn has_halves(&self, array: Array) -> bool {
        !self.integers && matches!(array.element, Element::I32 | Element::U32)
    }

    /// How many dimensions take an index as its high and low parts.
    fn wide_dimensions(&self, array: Array) -> usize {
        match self.access(array) {
            Access::Atlas { address: Address::Digits, lanes, .. } => {
                array.rank - usize::from(lanes > 1)
            }
            _ => 0,
        }
    }

    /// The function that reads an element, or a whole quad of an array that is in quads.
    pub(super) fn reader(&mut self, prefix: &str, array: Array) -> String {
        let name = &array.reader_name(prefix);
        self.function(name, |this| {
            let ty = this.read_type(array);
            let zero =
                Scalar::of(if this.integers { array.element.loaded() } else { Type::F32 }, 0.0);
            let zero = if ty.contains("vec") { format!("{ty}({zero})") } else { zero.to_string() };
            let wide = this.wide_dimensions(array);
            let ty_of = |at| if at < wide { "vec2" } else { this.whole_type() };
            let parameters: Vec<_> =
                (0..array.rank).map(|at| format!("{} i{at}", ty_of(at))).collect();

            let mut lines = Vec::new();
            if let Access::Atlas { atlas, address: Address::Digits, .. } = this.access(array) {
                this.function("digits", |_| include_str!("digits.glsl").into());
                let wrap = this.uniform(Uniform::Wrap { atlas });
                lines.extend((0..wide).map(|at| format!("i{at} = digits(i{at}, {wrap});")));
            }
            if array.is_checked {
                let tests: Vec<_> =
                    (0..array.rank).map(|at| this.bounds_check(array, at)).collect();
                lines.push(format!("bool inside = {};", tests.join(" && ")));
            }
            let element = this.element(array, &mut lines);
            lines.push(match array.is_checked {
                true => format!("return inside ? {element} : {zero};"),
                false => format!("return {element};"),
            });
            let body: String = lines.iter().map(|it| format!("    {it}\n")).collect();
            format!("{ty} {name}({}) {{\n{body}}}\n", parameters.join(", "))
        })
    }

    fn bounds_check(&mut self, array: Array, dimension: usize) -> String {
        if dimension < self.wide_dimensions(array) {
            let length = self.uniform(Uniform::LengthDigits { array: array.number, dimension });
            return format!("within(i{dimension}, {length})");
        }
        let length = self.length(array, dimension);
        self.within(&format!("i{dimension}"), &length)
    }

    fn length(&mut self, array: Array, dimension: usize) -> String {
        match self.access(array) {
            Access::Atlas { lanes: lanes @ 2.., .. } if dimension == array.rank - 1 => {
                self.whole(lanes)
            }
            _ => self.uniform(Uniform::Length { array: array.number, dimension }),
        }
    }

    /// The position that some dimensions' indices name among their elements.
    fn offset(&mut self, array: Array, mut dimensions: std::ops::Range<usize>) -> String {
        let Some(first) = dimensions.next() else { return self.whole(0) };
        let offset = dimensions.fold(Expression::atom(format!("i{first}")), |outer, at| {
            Expression::compound(format!(
                "{} * {} + i{at}",
                outer.operand(),
                self.length(array, at)
            ))
        });
        offset.to_string()
    }

    /// Adds the lines that fetch the element, and gives its expression. They fetch something even
    /// for an index that is outside, since a branch would cost more.
    fn element(&mut self, array: Array, lines: &mut Vec<String>) -> String {
        let (atlas, address, lanes, shared) = match self.access(array) {
            Access::Atlas { atlas, address, lanes, shared } => (atlas, address, lanes, shared),
            Access::Block { binding } => {
                let (ty, name) = (self.read_type(array), format!("array{}", array.number));
                let is_omitted = self.profile.workarounds.contains(Workarounds::OMIT_READONLY);
                let access = if is_omitted { "" } else { "readonly " };
                self.storage_block(binding, access, &format!("{ty} {name}[];"));
                let offset = self.offset(array, 0..array.rank);
                let offset =
                    if array.is_checked { format!("inside ? {offset} : 0") } else { offset };
                lines.push(format!("{ty} element = {name}[{offset}];"));
                return "element".into();
            }
        };
        self.locate(array, (atlas, address), array.rank - usize::from(lanes > 1), lines);
        if shared {
            lines.push(format!(
                "at.y += {};",
                self.uniform(Uniform::FirstRow { array: array.number })
            ));
        }
        let format = self.key.atlases[atlas].0;
        let texel = if matches!(format, Format::Words(_)) { "uvec4" } else { "vec4" };
        lines.push(format!("{texel} texel = {};", self.fetch(atlas, texel)));
        let lane = |at: usize| format!("texel.{}", ["r", "g", "b", "a"][at]);
        let lane = (0..lanes - 1).rev().fold(lane(lanes - 1), |later, at| {
            format!("(i{} == {} ? {} : {later})", array.rank - 1, self.whole(at), lane(at))
        });
        let lane = if self.in_quads(array) { "texel" } else { &lane };
        self.decode(array, format, lane, lines)
    }

    /// Adds the lines that set `at` to the texel's column and row.
    fn locate(
        &mut self,
        array: Array,
        (atlas, address): (usize, Address),
        rank: usize,
        lines: &mut Vec<String>,
    ) {
        let pair = if self.integers { "ivec2" } else { "vec2" };
        let at = match address {
            Address::Split(at) => {
                format!("{pair}({}, {})", self.offset(array, at..rank), self.offset(array, 0..at))
            }
            Address::Flat => {
                let wrap = self.uniform(Uniform::Wrap { atlas });
                lines.push(format!(
                    "{} index = {};",
                    self.whole_type(),
                    self.offset(array, 0..rank)
                ));
                if self.integers {
                    format!("ivec2(index & {wrap}.x, index >> {wrap}.y)")
                } else {
                    lines.push(format!("float row = floor(index * {wrap}.y);"));
                    format!("vec2(index - row * {wrap}.x, row)")
                }
            }
            Address::Digits => (1..rank).fold("i0".to_owned(), |outer, dimension| {
                let length = self.uniform(Uniform::LengthDigits { array: array.number, dimension });
                format!("nest({outer}, {length}, i{dimension}, {})", Uniform::Wrap { atlas }.name())
            }),
        };
        lines.push(format!("{pair} at = {at};"));
    }

    /// The texel of an atlas at `at`.
    fn fetch(&mut self, atlas: usize, texel: &str) -> String {
        let page = |this: &mut Self, page| {
            let sampler = this.uniform(Uniform::Page { atlas, page });
            if this.integers {
                return format!("texelFetch({sampler}, at, 0)");
            }
            format!(
                "texture2D({sampler}, (at + 0.5) * {})",
                this.uniform(Uniform::TexelSize { atlas, page })
            )
        };
        let last = self.key.atlases[atlas].1 - 1;
        if last == 0 {
            return page(self, 0);
        }
        let name = format!("fetch{atlas}");
        self.function(&name, |this| {
            let rows = this.uniform(Uniform::PageRows { atlas });
            let pair = if this.integers { "ivec2" } else { "vec2" };
            let mut text = format!("{texel} {name}({pair} at) {{\n");
            for at in 0..last {
                text += &format!(
                    "    if (at.y < {rows}) return {};\n    at.y -= {rows};\n",
                    page(this, at)
                );
            }
            text + &format!("    return {};\n}}\n", page(this, last))
        });
        format!("{name}(at)")
    }

    /// The element in `texel`, or in its channel `lane`.
    fn decode(
        &mut self,
        array: Array,
        format: Format,
        lane: &str,
        lines: &mut Vec<String>,
    ) -> String {
        let ty = self.read_type(array);
        let word = match (format, self.integers) {
            (Format::Floats(_), _) => return lane.to_owned(),
            (Format::Bytes(_), true) => return format!("{ty}({lane} * 255.0 + 0.5)"),
            (Format::Bytes(_), false) => return format!("floor({lane} * 255.0 + 0.5)"),
            (Format::Words(_), _) => lane,
            (Format::Packed, true) => {
                lines.push(
                    "uvec4 bytes = uvec4(texel * 255.0 + 0.5) << uvec4(0, 8, 16, 24);".into(),
                );
                "bytes.r | bytes.g | bytes.b | bytes.a"
            }
            (Format::Packed, false) => {
                lines.push("vec4 bytes = floor(texel * 255.0 + 0.5);".into());
                if array.element == Element::I32 {
                    lines.push("bytes.a -= 256.0 * step(128.0, bytes.a);".into());
                }
                if self.has_halves(array) {
                    return "bytes.br + 256.0 * bytes.ag".into();
                }
                self.function("unpack", |this| {
                    this.opaque(f32::INFINITY);
                    this.opaque(f32::NAN);
                    include_str!("unpack.glsl").into()
                });
                lines.push("float element = unpack(bytes);".into());
                return "element".into();
            }
        };
        match array.element.loaded() {
            Type::F32 => format!("uintBitsToFloat({word})"),
            _ => format!("{ty}({word})"),
        }
    }
}
