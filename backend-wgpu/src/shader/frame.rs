//! What surrounds a kernel's body: finding the tile, storing its results, and the status record.

use naga::BinaryOperator::*;
use naga::{AddressSpace, AtomicFunction, BuiltIn, Expression, StorageAccess, TypeInner};
use percell_core::ir::*;

use super::code::Expr;
use super::{STATUS_BINDING, Writer};
use crate::status;
use crate::uniform::Uniform;

impl Writer<'_> {
    pub(super) fn frame(&mut self) {
        let status = self.declare_status();
        self.declare_pages();
        self.declare_shared();
        let is_in_grid = self.locate();
        let ty = self.code.scalar_type(Type::U32);
        let index_in_group =
            self.code.built_in("index_in_group", BuiltIn::LocalInvocationIndex, ty);
        self.locate_spill(index_in_group);
        is_in_grid.inspect(|_| self.code.open());
        self.block(self.module.body());
        self.store_results();
        self.report_fault(status);
        is_in_grid.inspect(|&it| self.code.close_if(it));
        // One invocation of each work group counts it as finished.
        let is_first = self.code.by(index_in_group, Equal, 0);
        self.code.open();
        self.increment(status, status::GROUPS, None);
        self.code.close_if(is_first);
    }

    /// Finds the invocation's position, and whether there is a tile there. No invocation may skip a
    /// barrier, so with sharing those past the grid repeat its last tiles, and there is no test.
    fn locate(&mut self) -> Option<Expr> {
        let vector = self.code.triple_type();
        let id = self.code.built_in("invocation", BuiltIn::GlobalInvocationId, vector);
        let mut tests = Vec::new();
        for axis in Axis::ALL {
            let origin = self.uniform(Uniform::Origin(axis));
            let size = self.uniform(Uniform::Quantity(Quantity::Size(axis), None));
            let code = &mut self.code;
            let within = code.member(id, axis as u32);
            let (mut position, size) =
                (code.binary(origin, Add, within), code.bitcast(Type::U32, size));
            if self.sharing.is_some() {
                let last = code.by(size, Subtract, 1);
                position = code.math(naga::MathFunction::Min, position, Some(last));
            } else {
                tests.push(code.binary(position, Less, size));
            }
            self.position.push(code.name(position, ["x", "y", "z"][axis as usize]));
        }
        self.code.all(tests)
    }

    fn store_results(&mut self) {
        let (module, tile) = (self.module, self.tile);
        let outputs = &module.outputs()[..module.outputs().len() / tile.count()];
        let mut yields = module.body().yields.iter();
        for cell in 0..tile.count() {
            let (index, is_in_grid) = self.cell_index(cell);
            is_in_grid.inspect(|_| self.code.open());
            for (at, &output) in outputs.iter().enumerate() {
                let components = yields.by_ref().take(output.components());
                let components = components.map(|&it| self.value(it)).collect();
                let words = self.encode(output, components);
                let first = self.code.by(index, Multiply, words.len() as u32);
                for (word, offset) in words.into_iter().zip(0..) {
                    let index = self.code.by(first, Add, offset);
                    self.store_word(self.key.output(at), index, word);
                }
            }
            is_in_grid.inspect(|&it| self.code.close_if(it));
        }
    }

    /// The index in an output of one of the tile's cells, and a test if it may be past the grid.
    fn cell_index(&mut self, cell: usize) -> (Expr, Option<Expr>) {
        let (tile, mut index, mut tests) = (self.tile, self.position[2], Vec::new());
        for axis in [1, 0] {
            let (size, offset) =
                (self.uniform(Uniform::Grid(Axis::ALL[axis])), tile.offset(cell)[axis]);
            let code = &mut self.code;
            let first = code.by(self.position[axis], Multiply, tile.cells[axis]);
            let coordinate = code.by(first, Add, offset);
            if tile.is_ragged[axis] && offset > 0 {
                tests.push(code.binary(coordinate, Less, size));
            }
            let start = code.binary(index, Multiply, size);
            index = code.binary(start, Add, coordinate);
        }
        (self.code.name(index, "cell"), self.code.all(tests))
    }

    /// The words that a cell's components are stored as.
    fn encode(&mut self, output: Output, components: Vec<Expr>) -> Vec<Expr> {
        let code = &mut self.code;
        if output != Output::Pixel {
            return components.into_iter().map(|it| code.bitcast(Type::U32, it)).collect();
        }
        let mut pixel = None;
        for (channel, at) in components.into_iter().zip(0..) {
            let byte = code.convert(Type::U32, channel);
            let byte = code.by(byte, ShiftLeft, 8 * at);
            pixel = Some(pixel.map_or(byte, |it| code.binary(it, InclusiveOr, byte)));
        }
        Vec::from_iter(pixel)
    }

    fn declare_status(&mut self) -> Expr {
        let code = &mut self.code;
        let (atomic, word) =
            (code.ty(TypeInner::Atomic(naga::Scalar::U32)), code.scalar_type(Type::U32));
        let member =
            |(name, at): (&str, u32)| (name.into(), if at < status::CODE { atomic } else { word });
        let ty =
            code.struct_type("Status", status::MEMBERS.into_iter().zip(0..).map(member).collect());
        let access = StorageAccess::LOAD | StorageAccess::STORE;
        code.global("status".into(), AddressSpace::Storage { access }, STATUS_BINDING, ty)
    }

    /// Adds one to a member of the status record.
    fn increment(&mut self, status: Expr, member: u32, result: Option<Expr>) {
        let (pointer, value) = (self.code.member(status, member), self.code.literal(1u32));
        let fun = AtomicFunction::Add;
        self.code.push(naga::Statement::Atomic { pointer, fun, value, result });
    }

    /// The first invocation to fail writes down its code and its position.
    fn report_fault(&mut self, status: Expr) {
        let Some(fault) = self.fault else { return };
        let fault = self.code.load(fault);
        let failed = self.code.by(fault, NotEqual, 0);
        self.code.open();
        let ty = self.code.scalar_type(Type::U32);
        let earlier = self.code.declare(Expression::AtomicResult { ty, comparison: false });
        self.increment(status, status::FAILURES, Some(earlier));
        let is_first = self.code.by(earlier, Equal, 0);
        self.code.open();
        for (&word, member) in [fault].iter().chain(&self.position).zip(status::CODE..) {
            let pointer = self.code.member(status, member);
            self.code.store(pointer, word);
        }
        self.code.close_if(is_first);
        self.code.close_if(failed);
    }
}
