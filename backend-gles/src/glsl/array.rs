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
    pub access: Access,
    pub in_quads: bool,
}

impl Array {
    /// How many dimensions choose a texel. Any other chooses a channel of it.
    fn texel_rank(self) -> usize {
        self.rank - usize::from(matches!(self.access, Access::Atlas { lanes: 2.., .. }))
    }

    /// How many dimensions take an index as its high and low parts.
    fn wide_dimensions(self) -> usize {
        let is_wide = matches!(self.access, Access::Atlas { address: Address::Digits, .. });
        if is_wide { self.texel_rank() } else { 0 }
    }
    pub fn reader_name(self, prefix: &str) -> String {
        let suffix = if self.is_checked { "" } else { "Inside" };
        format!("{prefix}{}{suffix}", self.number)
    }
}

impl Writer<'_> {
    pub(super) fn load(&mut self, value: Value, id: InputId, indices: &[Value]) -> Expression {
        let Input { element, rank, .. } = self.module[id];
        let is_checked = self.key.inside.binary_search(&value).is_err();
        let (number, rank) = (id.index(), rank.into());
        let (access, in_quads) =
            self.key.arrays[number].expect("every array that is read has a place");
        let array = Array { number, element, rank, is_checked, access, in_quads };
        if array.in_quads {
            return self.load_lane(value, array, indices);
        }
        let name = self.reader("input", array);
        let wide = array.wide_dimensions();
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
        Expression::atom(match self.module.op(value).filter(|_| self.has_halves(array)) {
            Some(Op::LoadPart(Part::High, ..)) => call + ".x",
            Some(Op::LoadPart(Part::Low, ..)) => call + ".y",
            Some(Op::LoadPart(Part::Whole, ..)) => format!("dot({call}, vec2(65536.0, 1.0))"),
            _ => call,
        })
    }

    /// The type of what an array's reader gives.
    fn read_type(&self, array: Array) -> &'static str {
        match array.element.loaded() {
            ty if array.in_quads => vector_name(ty),
            _ if self.has_halves(array) => "vec2",
            ty if self.integers => type_name(ty),
            _ => "float",
        }
    }

    /// Whether an element is read as its high and low parts, in a `vec2`.
    fn has_halves(&self, array: Array) -> bool {
        !self.integers && matches!(array.element, Element::I32 | Element::U32)
    }

    /// The function that reads an element, or a whole quad of an array that is in quads.
    pub(super) fn reader(&mut self, prefix: &str, array: Array) -> String {
        let name = &array.reader_name(prefix);
        self.function(name, |this| {
            let ty = this.read_type(array);
            let zero =
                Scalar::of(if this.integers { array.element.loaded() } else { Type::F32 }, 0.0);
            let zero = if ty.contains("vec") { format!("{ty}({zero})") } else { zero.to_string() };
            let wide = array.wide_dimensions();
            let ty_of = |at| if at < wide { "vec2" } else { this.whole_type() };
            let parameters: Vec<_> =
                (0..array.rank).map(|at| format!("{} i{at}", ty_of(at))).collect();

            let mut lines = Vec::new();
            if let Access::Atlas { atlas, address: Address::Digits, .. } = array.access {
                this.function("digits", |_| include_str!("digits.glsl").into());
                let wrap = this.uniform(Uniform::Wrap(atlas));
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
        if dimension < array.wide_dimensions() {
            let length = self.uniform(Uniform::LengthDigits(array.number, dimension));
            return format!("within(i{dimension}, {length})");
        }
        let length = self.length(array, dimension);
        self.within(&format!("i{dimension}"), &length)
    }

    fn length(&mut self, array: Array, dimension: usize) -> String {
        match array.access {
            Access::Atlas { lanes: lanes @ 2.., .. } if dimension == array.rank - 1 => {
                self.whole(lanes)
            }
            _ => self.uniform(Uniform::Length(array.number, dimension)),
        }
    }

    /// The position that some dimensions' indices name among their elements.
    fn offset(&mut self, array: Array, mut dimensions: std::ops::Range<usize>) -> String {
        let Some(first) = dimensions.next() else { return self.whole(0) };
        let offset = dimensions.fold(Expression::atom(format!("i{first}")), |outer, at| {
            let length = self.length(array, at);
            Expression::compound(format!("{} * {length} + i{at}", outer.operand()))
        });
        offset.to_string()
    }

    /// Adds the lines that fetch the element, and gives its expression. They fetch something even
    /// for an index that is outside, since a branch would cost more.
    fn element(&mut self, array: Array, lines: &mut Vec<String>) -> String {
        let (atlas, address, lanes, shared) = match array.access {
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
        self.locate(array, atlas, address, lines);
        if shared {
            lines.push(format!("at.y += {};", self.uniform(Uniform::FirstRow(array.number))));
        }
        let format = self.key.atlases[atlas].0;
        let texel = if matches!(format, Format::Words(_)) { "uvec4" } else { "vec4" };
        lines.push(format!("{texel} texel = {};", self.fetch(atlas, texel)));
        let lane = |at: usize| format!("texel.{}", ["r", "g", "b", "a"][at]);
        let lane = (0..lanes - 1).rev().fold(lane(lanes - 1), |later, at| {
            format!("(i{} == {} ? {} : {later})", array.rank - 1, self.whole(at), lane(at))
        });
        let lane = if array.in_quads { "texel" } else { &lane };
        self.decode(array, format, lane, lines)
    }

    /// Adds the lines that set `at` to the texel's column and row.
    fn locate(&mut self, array: Array, atlas: usize, address: Address, lines: &mut Vec<String>) {
        let rank = array.texel_rank();
        let pair = if self.integers { "ivec2" } else { "vec2" };
        let at = match address {
            Address::Split(at) => {
                format!("{pair}({}, {})", self.offset(array, at..rank), self.offset(array, 0..at))
            }
            Address::Flat => {
                let wrap = self.uniform(Uniform::Wrap(atlas));
                let index = self.offset(array, 0..rank);
                lines.push(format!("{} index = {index};", self.whole_type()));
                if self.integers {
                    format!("ivec2(index & {wrap}.x, index >> {wrap}.y)")
                } else {
                    lines.push(format!("float row = floor(index * {wrap}.y);"));
                    format!("vec2(index - row * {wrap}.x, row)")
                }
            }
            Address::Digits => (1..rank).fold("i0".to_owned(), |outer, dimension| {
                let length = self.uniform(Uniform::LengthDigits(array.number, dimension));
                format!("nest({outer}, {length}, i{dimension}, {})", Uniform::Wrap(atlas).name())
            }),
        };
        lines.push(format!("{pair} at = {at};"));
    }

    /// The texel of an atlas at `at`.
    fn fetch(&mut self, atlas: usize, texel: &str) -> String {
        let page = |this: &mut Self, page| {
            let sampler = this.uniform(Uniform::Page(atlas, page));
            if this.integers {
                return format!("texelFetch({sampler}, at, 0)");
            }
            let size = this.uniform(Uniform::TexelSize(atlas, page));
            format!("texture2D({sampler}, (at + 0.5) * {size})")
        };
        let last = self.key.atlases[atlas].1 - 1;
        if last == 0 {
            return page(self, 0);
        }
        let name = format!("fetch{atlas}");
        self.function(&name, |this| {
            let rows = this.uniform(Uniform::PageRows(atlas));
            let pair = if this.integers { "ivec2" } else { "vec2" };
            let mut text = format!("{texel} {name}({pair} at) {{\n");
            for at in 0..last {
                let texel = page(this, at);
                text += &format!("    if (at.y < {rows}) return {texel};\n    at.y -= {rows};\n");
            }
            text + &format!("    return {};\n}}\n", page(this, last))
        });
        format!("{name}(at)")
    }

    /// The element in `texel`, or in its channel `lane`. Any lines that it needs go to `out`.
    fn decode(
        &mut self,
        array: Array,
        format: Format,
        lane: &str,
        out: &mut Vec<String>,
    ) -> String {
        let ty = self.read_type(array);
        let word = match (format, self.integers) {
            (Format::Floats(_), _) => return lane.to_owned(),
            (Format::Bytes(_), true) => return format!("{ty}({lane} * 255.0 + 0.5)"),
            (Format::Bytes(_), false) => return format!("floor({lane} * 255.0 + 0.5)"),
            (Format::Words(_), _) => lane,
            (Format::Packed, true) => {
                out.push("uvec4 bytes = uvec4(texel * 255.0 + 0.5) << uvec4(0, 8, 16, 24);".into());
                "bytes.r | bytes.g | bytes.b | bytes.a"
            }
            (Format::Packed, false) => {
                out.push("vec4 bytes = floor(texel * 255.0 + 0.5);".into());
                if array.element == Element::I32 {
                    out.push("bytes.a -= 256.0 * step(128.0, bytes.a);".into());
                }
                if self.has_halves(array) {
                    return "bytes.br + 256.0 * bytes.ag".into();
                }
                self.function("unpack", |this| {
                    this.opaque(f32::INFINITY);
                    this.opaque(f32::NAN);
                    include_str!("unpack.glsl").into()
                });
                out.push("float element = unpack(bytes);".into());
                return "element".into();
            }
        };
        match array.element.loaded() {
            Type::F32 => format!("uintBitsToFloat({word})"),
            _ => format!("{ty}({word})"),
        }
    }
}
