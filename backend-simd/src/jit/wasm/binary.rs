//! WebAssembly's binary format, as far as a module of one function needs it.
//!
//! ```text
//! (module
//!   (import "" "poll" (func (result i32)))
//!   (import "" "memory" (memory 0))
//!   (func (export "run") (param $frame i32) ...))
//! ```

pub const I32: u8 = 0x7f;
pub const V128: u8 = 0x7b;
const FUNCTION_TYPE: u8 = 0x60;

// Each is the index of both a function and its type.
pub const POLL: u8 = 0;
const RUN: u8 = 1;

const CUSTOM_SECTION: u8 = 0;
const TYPE_SECTION: u8 = 1;
const IMPORT_SECTION: u8 = 2;
const FUNCTION_SECTION: u8 = 3;
const EXPORT_SECTION: u8 = 7;
const CODE_SECTION: u8 = 10;

// The kinds of import and export.
const FUNCTION: u8 = 0;
const MEMORY: u8 = 2;

/// The kind of memory that a module imports. A module that takes one can't take the other.
#[derive(Clone, Copy)]
pub enum Memory {
    Own,
    Shared,
}

/// A function's locals and instructions.
#[derive(Default)]
pub struct Body {
    pub code: Bytes,
    /// The position in `code` of each `if` that is seldom entered, in order.
    pub unlikely: Vec<u32>,
}

#[derive(Default)]
pub struct Bytes(pub Vec<u8>);

impl Bytes {
    pub fn raw(&mut self, bytes: &[u8]) -> &mut Self {
        self.0.extend_from_slice(bytes);
        self
    }

    /// A number in signed LEB128. An unsigned one may be written so too.
    pub fn number(&mut self, mut number: i64) -> &mut Self {
        while !(-64..64).contains(&number) {
            self.0.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.raw(&[number as u8 & 0x7f])
    }

    /// Some bytes, after their count.
    fn sized(&mut self, bytes: &[u8]) -> &mut Self {
        self.number(bytes.len() as i64).raw(bytes)
    }

    fn section(&mut self, id: u8, contents: &[u8]) -> &mut Self {
        self.raw(&[id]).sized(contents)
    }
}

/// The sections that define the function, which are the same for either kind of memory.
pub fn sections(body: &Body) -> Vec<u8> {
    let [mut all, mut exports, mut hints, mut code] = <[Bytes; 4]>::default();
    exports.raw(&[1]).sized(b"run").raw(&[FUNCTION, RUN]);
    // An engine that reads these keeps the spills around a poll out of the loop's own path.
    hints.sized(b"metadata.code.branch_hint").raw(&[1, RUN]).number(body.unlikely.len() as i64);
    for &position in &body.unlikely {
        hints.number(position.into()).sized(&[0]);
    }
    code.raw(&[1]).sized(&body.code.0);
    all.section(FUNCTION_SECTION, &[1, RUN]).section(EXPORT_SECTION, &exports.0);
    all.section(CUSTOM_SECTION, &hints.0).section(CODE_SECTION, &code.0);
    all.0
}

/// A whole module, around a function's [`sections`].
pub fn module(sections: &[u8], memory: Memory) -> Vec<u8> {
    let [mut all, mut imports] = <[Bytes; 2]>::default();
    imports.raw(&[2]).sized(b"").sized(b"poll").raw(&[FUNCTION, POLL]);
    imports.sized(b"").sized(b"memory").raw(&[MEMORY]);
    // Flags, the least number of pages, and for a shared memory the most.
    match memory {
        Memory::Own => imports.raw(&[0, 0]),
        Memory::Shared => imports.raw(&[3, 0]).number(1 << 16),
    };
    let types = [2, FUNCTION_TYPE, 0, 1, I32, FUNCTION_TYPE, 1, I32, 0];
    all.raw(b"\0asm\x01\0\0\0").section(TYPE_SECTION, &types);
    all.section(IMPORT_SECTION, &imports.0).raw(sections);
    all.0
}
