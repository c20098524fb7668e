//! What surrounds a module's body in `main`: finding the cell, and storing its results.

use percell_core::ir::*;
use percell_core::passes::{GROUP_SIDE, Tile};
use percell_gpu::Variant;

use super::Writer;
use crate::Tier;
use crate::layout::Format;
use crate::pass::{STATUS_BINDING, Store, Target, Walk};
use crate::uniform::Uniform;

const WORD: &str = "\
// A float's bits. NaNs with the sign bit are kept for faults.
uint word(float number) {
    uint bits = floatBitsToUint(number);
    return bits > 0xff800000u ? 0x7fc00000u : bits;
}
";

const COLOR: &str = "\
// The colour that is stored as these bytes, whether the GPU rounds or truncates.
vec4 color(vec4 bytes) {
    return (bytes + 0.25) * (1.0 / 255.0);
}
";

/// The size of a work group. The usual one has as many invocations as every GPU allows.
pub fn work_group(variant: &Variant) -> [usize; 2] {
    if variant.sharing.is_some() { [GROUP_SIDE as usize; 2] } else { [32, 4] }
}

impl Writer<'_> {
    /// Writes all of `main`.
    pub(super) fn cell(&mut self) {
        if self.profile.tier.is_compute() {
            self.start_invocation();
            self.find_cell();
        } else if self.integers {
            let far = self.uniform(Uniform::FarCorner);
            self.line(format!("ivec2 at = min(ivec2(gl_FragCoord.xy), {far});"));
            self.find_cell();
        } else {
            self.find_cell_in_floats();
        }
        let start = self.main.len();
        self.main.push('\n');
        self.block(self.module.body());
        self.hoist_uniforms(start);
        if !self.main.ends_with("\n\n") {
            self.main.push('\n');
        }
        self.find_first_cell();
        for (at, target) in self.key.writes.targets.iter().enumerate() {
            self.result(at, target);
        }
        if self.profile.tier.is_compute() {
            if self.can_fail {
                let is_first = "atomicCompSwap(faultCode, 0, fault) == 0";
                self.line(format!("if (fault != 0 && {is_first}) faultTexel = texel;"));
            }
            self.line("if (gl_LocalInvocationIndex == 0u) atomicAdd(finishedGroups, 1u);");
        }
    }

    /// The variable that holds the invocation's coordinates.
    pub(super) fn position(&self) -> &'static str {
        if self.key.writes.tile == Tile::SINGLE { "cell" } else { "tile" }
    }

    fn start_invocation(&mut self) {
        let [x, y] = work_group(self.variant);
        self.global(format!("layout(local_size_x = {x}, local_size_y = {y}) in;"));
        let status = "uint finishedGroups; int faultCode; int faultTexel;";
        self.storage_block(STATUS_BINDING, "", status);
        let [origin, width] = [Uniform::Origin, Uniform::Width].map(|it| self.uniform(it));
        let at = format!("{origin} + ivec2(gl_GlobalInvocationID.xy)");
        if self.variant.sharing.is_some() {
            // No invocation may leave before a barrier, so those past the grid repeat its last cells.
            let far = self.uniform(Uniform::FarCorner);
            return self
                .line(format!("ivec2 at = min({at}, {far});\nint texel = at.y * {width} + at.x;"));
        }
        let last = self.uniform(Uniform::Last);
        self.line(format!("ivec2 at = {at};\nint texel = at.y * {width} + at.x;"));
        // The first invocation of a group is always in the page, but maybe past the last cell.
        self.indented(format!("if (at.x >= {width} || texel > {last})"), |this| {
            this.line("if (gl_LocalInvocationIndex == 0u) atomicAdd(finishedGroups, 1u);\nreturn;");
        });
        self.line("}");
    }

    /// Sets `cell` or `tile`, and `component` if there is a spread, from `at`.
    fn find_cell(&mut self) {
        let (start, spread) = (self.uniform(Uniform::PageStart), self.key.writes.spread);
        let cell = self.position();
        let Walk::Counted(axes) = self.key.writes.walk else {
            if spread == 1 {
                return self.line(format!("ivec3 {cell} = ivec3(at.x, {start} + at.y, 0);"));
            }
            self.line(format!("int component = at.x % {spread};"));
            return self.line(format!("ivec3 cell = ivec3(at.x / {spread}, {start} + at.y, 0);"));
        };
        let [width, last] = [Uniform::Width, Uniform::Last].map(|it| self.uniform(it));
        // The texels that fill the last row repeat the last cell.
        self.line(format!("int index = {start} * {width} + min(at.y * {width} + at.x, {last});"));
        if spread > 1 {
            self.line(format!("int component = index % {spread};\nindex /= {spread};"));
        }
        self.line(format!("ivec3 {cell} = ivec3(index, 0, 0);"));
        for (axis, inner, outer) in
            [(Axis::X, 'x', 'y'), (Axis::Y, 'y', 'z')].into_iter().take(axes - 1)
        {
            let size = self.uniform(Uniform::Tiles(axis));
            self.line(format!("{cell}.{outer} = {cell}.{inner} / {size};"));
            self.line(format!("{cell}.{inner} -= {cell}.{outer} * {size};"));
        }
    }

    /// Likewise, with the parts of `cell` too. No float holds a large output's flat index, so this
    /// counts on from the draw's first cell.
    fn find_cell_in_floats(&mut self) {
        self.global("varying vec2 place;".into());
        let spread = self.key.writes.spread;
        let has_parts = self.module.values().any(|it| match self.module.definition(it) {
            Definition::Ambient(Ambient::Part(part, Quantity::Cell(_))) => *part != Part::Whole,
            _ => false,
        });
        let divide =
            |this: &mut Self| this.function("divide", |_| include_str!("divide.glsl").into());
        let take_component = |this: &mut Self, number: &str| {
            if spread > 1 {
                let divide = divide(this);
                this.line(format!("vec2 split = {divide}({number}, {spread}.0);"));
                this.line(format!("float component = split.x;\n{number} = split.y;"));
            }
        };
        let Walk::Counted(axes) = self.key.writes.walk else {
            let [origin, far] = [Uniform::Origin, Uniform::FarCorner].map(|it| self.uniform(it));
            self.line(format!("vec3 cell = vec3(min({origin} + floor(place), {far}), 0.0);"));
            take_component(self, "cell.x");
            if has_parts {
                self.line("vec3 cellHigh = floor(cell * 1.52587890625e-5);");
                self.line("vec3 cellLow = cell - 65536.0 * cellHigh;");
            }
            return;
        };
        let [width, last] = [Uniform::Width, Uniform::Last].map(|it| self.uniform(it));
        self.line(format!("float steps = min(floor(place.y) * {width} + floor(place.x), {last});"));
        if spread > 1 {
            let first = self.uniform(Uniform::FirstComponent);
            self.line(format!("steps += {first};"));
        }
        take_component(self, "steps");
        divide(self);
        self.function("advance", |_| include_str!("advance.glsl").into());
        let mut steps = "steps".to_owned();
        let mut parts = [["0.0"; 3]; 2].map(|it| it.map(str::to_owned));
        for (axis, name) in Axis::ALL.into_iter().zip(["x", "y", "z"]).take(axes) {
            let count = self.uniform(Uniform::Count(axis));
            self.line(format!("vec3 {name} = advance({count}, {steps});"));
            [parts[0][axis as usize], parts[1][axis as usize], steps] =
                ["x", "y", "z"].map(|it| format!("{name}.{it}"));
        }
        self.line(format!("vec3 cellHigh = vec3({});", parts[0].join(", ")));
        self.line(format!("vec3 cellLow = vec3({});", parts[1].join(", ")));
        self.line("vec3 cell = 65536.0 * cellHigh + cellLow;");
    }

    fn result(&mut self, at: usize, target: &Target) {
        let (yields, tile) = (&self.module.body().yields, self.key.writes.tile);
        let yields =
            yields.chunks(yields.len() / tile.count()).flat_map(|it| &it[target.yields.clone()]);
        let mut numbers: Vec<_> = yields.map(|&it| self.value(it)).collect();
        if target.is_status {
            let terms: Vec<_> = numbers.iter().map(|it| it.operand()).collect();
            numbers = vec![super::Expression::compound(terms.join(" + "))];
        }
        let name = format!("output{at}");
        let list = |items: Vec<String>| items.join(", ");
        let plain: Vec<_> = numbers.iter().map(|it| it.to_string()).collect();
        if self.profile.tier.is_compute() {
            return self.store_cells(at, target, &plain);
        }
        let value = match target.store {
            Store::Block => unreachable!("a fragment shader writes textures"),
            Store::Texture(Format::Bytes(_)) => self.color(&format!("vec4({})", list(plain))),
            Store::Texture(Format::Floats(_)) => {
                let status = if self.can_fail { "1.0 + fault" } else { "1.0" };
                let padding = vec!["0.0".to_owned(); 3 - plain.len()];
                format!("vec4({}, {status})", list([plain, padding].concat()))
            }
            Store::Texture(Format::Words(_)) => {
                let mut words: Vec<_> =
                    plain.iter().enumerate().map(|(at, it)| self.word(it, at == 0)).collect();
                words.resize(4, "0u".into());
                format!("uvec4({})", list(words))
            }
            Store::Texture(Format::Packed) => {
                let (last, others) = numbers.split_last().expect("an output has components");
                let number = others.iter().enumerate().rfold(last.operand(), |later, (at, it)| {
                    format!("component == {} ? {} : {later}", self.whole(at), it.operand())
                });
                let bytes = self.bytes(&number);
                self.color(&bytes)
            }
        };
        let ty = if let Store::Texture(Format::Words(_)) = target.store { "uvec4" } else { "vec4" };
        if self.profile.tier == Tier::Gles2 {
            return self.line(format!("gl_FragColor = {value};"));
        }
        self.global(format!("layout(location = {at}) out {ty} {name};"));
        self.line(format!("{name} = {value};"));
    }

    /// Declares a storage block.
    pub(super) fn storage_block(&mut self, binding: usize, access: &str, members: &str) {
        let layout = format!("layout(std430, binding = {binding})");
        self.global(format!("{layout} {access}restrict buffer Block{binding} {{ {members} }};"));
    }

    pub(super) fn color(&mut self, bytes: &str) -> String {
        format!("{}({bytes})", self.function("color", |_| COLOR.into()))
    }

    /// A float's bits, or if it `reports` and the cell failed, the fault's.
    fn word(&mut self, number: &str, reports: bool) -> String {
        let word = format!("{}({number})", self.function("word", |_| WORD.into()));
        if reports && self.can_fail {
            return format!("fault != 0 ? 0xffc00000u | uint(fault) : {word}");
        }
        word
    }

    /// The same as four bytes.
    fn bytes(&mut self, number: &str) -> String {
        if self.integers {
            let word = self.word(number, true);
            return format!("vec4((uvec4({word}) >> uvec4(0, 8, 16, 24)) & 255u)");
        }
        let pack = self.function("pack", |_| include_str!("pack.glsl").into());
        self.line(format!("vec4 bytes = {pack}({number});"));
        if self.can_fail {
            self.line("float faultHigh = floor(fault * 0.00390625);");
            let code = "vec4(fault - 256.0 * faultHigh, faultHigh, 192.0, 255.0)";
            self.line(format!("if (fault != 0.0) bytes = {code};"));
        }
        "bytes".into()
    }
}
