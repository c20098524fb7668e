//! Shorthand for building a naga module that has one function.

use std::num::NonZeroU32;

use naga::{
    AddressSpace, BinaryOperator, Expression, Handle, Span, Statement, StructMember, TypeInner,
};
use percell_core::ir::{Scalar, Type};

pub type Expr = Handle<Expression>;
pub type Ty = Handle<naga::Type>;

const NOWHERE: Span = Span::UNDEFINED;

pub const ENTRY_POINT: &str = "percell";

pub fn scalar(ty: Type) -> naga::Scalar {
    match ty {
        Type::Bool => naga::Scalar::BOOL,
        Type::I32 => naga::Scalar::I32,
        Type::U32 => naga::Scalar::U32,
        Type::F32 => naga::Scalar::F32,
        Type::F64 => unreachable!("core emulates `F64` for a shader"),
    }
}

pub struct Code {
    module: naga::Module,
    function: naga::Function,
    /// The blocks that are being written, outermost first.
    open: Vec<naga::Block>,
}

impl Default for Code {
    fn default() -> Self {
        let (module, function) = Default::default();
        Self { module, function, open: vec![naga::Block::new()] }
    }
}

impl Code {
    pub fn ty(&mut self, inner: TypeInner) -> Ty {
        self.module.types.insert(naga::Type { name: None, inner }, NOWHERE)
    }

    pub fn scalar_type(&mut self, ty: Type) -> Ty {
        self.ty(TypeInner::Scalar(scalar(ty)))
    }

    /// A `u32` for each axis.
    pub fn triple_type(&mut self) -> Ty {
        self.ty(TypeInner::Vector { size: naga::VectorSize::Tri, scalar: naga::Scalar::U32 })
    }

    /// An array of 32-bit numbers or of vectors of them. A binding sets the length if this doesn't.
    pub fn array_type(&mut self, base: Ty, length: Option<NonZeroU32>) -> Ty {
        let stride = self.module.types[base].inner.size(self.module.to_ctx());
        let size = length.map_or(naga::ArraySize::Dynamic, naga::ArraySize::Constant);
        self.ty(TypeInner::Array { base, size, stride })
    }

    /// A struct of 32-bit members with no gaps.
    pub fn struct_type(&mut self, name: &str, members: Vec<(String, Ty)>) -> Ty {
        let span = 4 * members.len() as u32;
        let member =
            |((name, ty), offset)| StructMember { name: Some(name), ty, binding: None, offset };
        let members = members.into_iter().zip((0..).step_by(4)).map(member).collect();
        let inner = TypeInner::Struct { members, span };
        self.module.types.insert(naga::Type { name: Some(name.into()), inner }, NOWHERE)
    }

    /// A pointer to what is bound at `binding`.
    pub fn global(&mut self, name: String, space: AddressSpace, binding: u32, ty: Ty) -> Expr {
        self.declare_global(name, space, Some(naga::ResourceBinding { group: 0, binding }), ty)
    }

    /// A pointer to a new variable in work-group memory.
    pub fn work_group_variable(&mut self, name: &str, ty: Ty) -> Expr {
        self.declare_global(name.into(), AddressSpace::WorkGroup, None, ty)
    }

    fn declare_global(
        &mut self,
        name: String,
        space: AddressSpace,
        binding: Option<naga::ResourceBinding>,
        ty: Ty,
    ) -> Expr {
        let global = naga::GlobalVariable {
            name: Some(name),
            space,
            binding,
            ty,
            init: None,
            memory_decorations: naga::MemoryDecorations::empty(),
        };
        let global = self.module.global_variables.append(global, NOWHERE);
        self.emit(Expression::GlobalVariable(global))
    }

    /// Changes the type of a [global](Self::global).
    pub fn retype(&mut self, pointer: Expr, ty: Ty) {
        if let Expression::GlobalVariable(global) = self.function.expressions[pointer] {
            self.module.global_variables[global].ty = ty;
        }
    }

    pub fn built_in(&mut self, name: &str, built_in: naga::BuiltIn, ty: Ty) -> Expr {
        let binding = Some(naga::Binding::BuiltIn(built_in));
        let name = Some(name.into());
        self.function.arguments.push(naga::FunctionArgument { name, ty, binding });
        self.emit(Expression::FunctionArgument(self.function.arguments.len() as u32 - 1))
    }

    /// A pointer to a new variable, which is zero when the invocation starts.
    pub fn variable_of(&mut self, name: &str, ty: Ty) -> Expr {
        let variable = naga::LocalVariable { name: Some(name.into()), ty, init: None };
        let variable = self.function.local_variables.append(variable, NOWHERE);
        self.emit(Expression::LocalVariable(variable))
    }

    pub fn variable(&mut self, name: &str, ty: Type) -> Expr {
        let ty = self.scalar_type(ty);
        self.variable_of(name, ty)
    }

    /// An expression that a statement is about to evaluate.
    pub fn declare(&mut self, expression: Expression) -> Expr {
        self.function.expressions.append(expression, NOWHERE)
    }

    /// Evaluates an expression here.
    pub fn emit(&mut self, expression: Expression) -> Expr {
        let needs_statement = !expression.needs_pre_emit();
        let handle = self.declare(expression);
        if needs_statement {
            self.push(Statement::Emit(naga::Range::new_from_bounds(handle, handle)));
        }
        handle
    }

    /// Gives an expression a line of its own in a language with text, unless it has one.
    pub fn name(&mut self, expression: Expr, name: impl Into<String>) -> Expr {
        if !self.function.expressions[expression].needs_pre_emit() {
            self.function.named_expressions.entry(expression).or_insert_with(|| name.into());
        }
        expression
    }

    pub fn push(&mut self, statement: Statement) {
        self.open.last_mut().expect("the function's own block is open").push(statement, NOWHERE);
    }

    /// Writes in the function's own block, which is before all the blocks that are open.
    pub fn at_top<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let inner = self.open.split_off(1);
        let result = write(self);
        self.open.extend(inner);
        result
    }

    pub fn open(&mut self) {
        self.open.push(naga::Block::new());
    }

    pub fn close(&mut self) -> naga::Block {
        self.open.pop().expect("a block is open")
    }

    /// Closes a block that runs if `condition` holds.
    pub fn close_if(&mut self, condition: Expr) {
        let accept = self.close();
        self.push(Statement::If { condition, accept, reject: naga::Block::new() });
    }

    /// Closes a block that repeats until a [`Self::break_if`].
    pub fn close_loop(&mut self) {
        let body = self.close();
        self.push(Statement::Loop { body, continuing: naga::Block::new(), break_if: None });
    }

    pub fn break_if(&mut self, condition: Expr) {
        self.open();
        self.push(Statement::Break);
        self.close_if(condition);
    }

    pub fn literal(&mut self, constant: impl Into<Scalar>) -> Expr {
        self.emit(Expression::Literal(match constant.into() {
            Scalar::Bool(it) => naga::Literal::Bool(it),
            Scalar::I32(it) => naga::Literal::I32(it),
            Scalar::U32(it) => naga::Literal::U32(it),
            Scalar::F32(it) => naga::Literal::F32(it),
            Scalar::F64(_) => unreachable!("core emulates `F64` for a shader"),
        }))
    }

    pub fn zero(&mut self, ty: Type) -> Expr {
        self.literal(Scalar::of(ty, 0.0))
    }

    pub fn unary(&mut self, op: naga::UnaryOperator, expr: Expr) -> Expr {
        self.emit(Expression::Unary { op, expr })
    }

    pub fn not(&mut self, condition: Expr) -> Expr {
        self.unary(naga::UnaryOperator::LogicalNot, condition)
    }

    pub fn binary(&mut self, left: Expr, op: BinaryOperator, right: Expr) -> Expr {
        let op = match op {
            // A browser compiles WGSL's `&&` and `||` to branches, though both sides are at hand.
            BinaryOperator::LogicalAnd if cfg!(target_arch = "wasm32") => BinaryOperator::And,
            BinaryOperator::LogicalOr if cfg!(target_arch = "wasm32") => {
                BinaryOperator::InclusiveOr
            }
            op => op,
        };
        self.emit(Expression::Binary { op, left, right })
    }

    /// An operation on a `u32` and a constant, unless that leaves it as it is.
    pub fn by(&mut self, left: Expr, op: BinaryOperator, right: u32) -> Expr {
        use BinaryOperator::*;
        if matches!((op, right), (Add | ShiftLeft | ShiftRight, 0) | (Multiply, 1)) {
            return left;
        }
        let right = self.literal(right);
        self.binary(left, op, right)
    }

    /// Whether all of these hold, if there are any.
    pub fn all(&mut self, conditions: Vec<Expr>) -> Option<Expr> {
        conditions.into_iter().reduce(|a, b| self.binary(a, BinaryOperator::LogicalAnd, b))
    }

    pub fn math(&mut self, fun: naga::MathFunction, arg: Expr, arg1: Option<Expr>) -> Expr {
        self.emit(Expression::Math { fun, arg, arg1, arg2: None, arg3: None })
    }

    pub fn select(&mut self, condition: Expr, accept: Expr, reject: Expr) -> Expr {
        self.emit(Expression::Select { condition, accept, reject })
    }

    pub fn convert(&mut self, to: Type, expr: Expr) -> Expr {
        self.emit(Expression::As { expr, target: scalar(to) })
    }

    pub fn bitcast(&mut self, to: Type, expr: Expr) -> Expr {
        let ty = self.scalar_type(to);
        self.emit(Expression::Bitcast { expr, ty })
    }

    pub fn member(&mut self, base: Expr, index: u32) -> Expr {
        self.emit(Expression::AccessIndex { base, index })
    }

    pub fn element(&mut self, base: Expr, index: Expr) -> Expr {
        self.emit(Expression::Access { base, index })
    }

    pub fn load(&mut self, pointer: Expr) -> Expr {
        self.emit(Expression::Load { pointer })
    }

    pub fn store(&mut self, pointer: Expr, value: Expr) {
        self.push(Statement::Store { pointer, value });
    }

    pub fn finish(mut self, workgroup_size: [u32; 3]) -> naga::Module {
        self.function.body = self.close();
        self.function.name = Some(ENTRY_POINT.into());
        self.module.entry_points.push(naga::EntryPoint {
            name: ENTRY_POINT.into(),
            stage: naga::ShaderStage::Compute,
            early_depth_test: None,
            workgroup_size,
            workgroup_size_overrides: None,
            function: self.function,
            mesh_info: None,
            task_payload: None,
            incoming_ray_payload: None,
        });
        self.module
    }
}
