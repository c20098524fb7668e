//! The types that operations take and give.

use std::iter::repeat_n;

use super::Type::{Bool, F32, F64, I32, U32};
use super::*;
use crate::data::Element;

impl Module {
    /// The type of an ambient value, or `None` if the module has no such thing.
    pub(crate) fn ambient_type(&self, ambient: Ambient) -> Option<Type> {
        match ambient {
            Ambient::Constant(scalar) | Ambient::Opaque(scalar) => Some(scalar.ty()),
            Ambient::Undefined(ty) => Some(ty),
            Ambient::Cell(_) | Ambient::Size(_) => Some(I32),
            Ambient::Uniform(index) => self.uniforms.get(index as usize).copied(),
            Ambient::Length(input, dimension) => {
                (dimension < self.inputs.get(input.index())?.rank).then_some(I32)
            }
            Ambient::Part(part, of) => part.fits(self.ambient_type(of.into())?).then(|| part.ty()),
        }
    }

    /// The type of what `op` gives, or `None` if its operands don't suit it.
    pub(crate) fn result_type(&self, op: &Op) -> Option<Type> {
        let types: smallvec::SmallVec<[Type; 4]> =
            op.operands().iter().map(|&it| self.ty(it)).collect();
        if let Op::Call(Intrinsic::Native { function, component, ty }, _) = *op {
            return self.natives.get(function.index())?.fits(&types, component, ty).then_some(ty);
        }
        let first = *types.first()?;
        let double = self.uses(Extension::DoublePrecision);
        let has_math = first == F32 || (first == F64 && double);
        let alike = types.iter().all(|&ty| ty == first);
        let index = first == I32 || first == F32;
        let (result, valid) = match op {
            Op::Unary(Unary::Negate, _) => (first, first != Bool),
            Op::Unary(Unary::Abs, _) => (first, first == I32 || first.is_float()),
            Op::Unary(Unary::Not, _) => (first, !first.is_float()),
            Op::Unary(Unary::Floor | Unary::Ceil | Unary::Trunc, _) => (first, first.is_float()),
            Op::Unary(Unary::Sqrt, _) => (first, has_math),
            Op::Unary(Unary::IsNan, _) => (Bool, first.is_float()),
            Op::Binary(op, ..) => (first, alike && binary_takes(*op, first)),
            Op::Compare(..) => (Bool, alike && first != Bool),
            Op::Select(..) => (types[1], first == Bool && types[1] == types[2]),
            Op::Convert(to, _) => {
                let numbers = first != Bool && *to != Bool;
                (*to, numbers && *to != first && (to.is_float() || first.is_float()))
            }
            Op::Bitcast(to, _) => {
                (*to, *to != first && [*to, first].iter().all(|ty| [I32, U32, F32].contains(ty)))
            }
            Op::Load(input, _) | Op::LoadPart(_, input, _) => {
                let input = self.inputs.get(input.index())?;
                let each = if first == F32 && input.is_wide() { 2 } else { 1 };
                let indexed = alike && index && types.len() == each * usize::from(input.rank);
                match op {
                    Op::LoadPart(part, ..) => (F32, indexed && part.fits(input.element.loaded())),
                    _ if double && input.element == Element::F64 => (F64, indexed),
                    _ => (input.element.loaded(), indexed),
                }
            }
            Op::LoadTable(table, _) => (self.tables.get(table.index())?.ty, index),
            Op::LoadLocal(local, _) => (self.locals.get(local.index())?.ty, index),
            Op::Call(function, _) => {
                (intrinsic_gives(*function, first, types.len(), has_math)?, alike)
            }
        };
        valid.then_some(result)
    }
}

fn binary_takes(op: Binary, ty: Type) -> bool {
    use Binary::*;
    match op {
        Add | Subtract | Multiply | Divide | Min | Max => ty != Bool,
        Remainder | ShiftLeft | ShiftRight => ty.is_integer(),
        And | Or | Xor => !ty.is_float(),
    }
}

impl Part {
    /// Whether a number of type `ty` has this part.
    fn fits(self, ty: Type) -> bool {
        match self {
            Self::Whole | Self::High | Self::Low => ty.is_integer(),
            Self::Word(index) => ty == F64 && index < 2,
            Self::Quarter(index) => ty == F64 && index < 4,
        }
    }
}

impl Native {
    fn fits(&self, operands: &[Type], component: u8, result: Type) -> bool {
        let expected = || self.parameters.iter().flat_map(|&it| repeat_n(it, it.components()));
        expected().count() == operands.len()
            && expected().zip(operands).all(|(expected, &ty)| expected.admits(ty))
            && usize::from(component) < self.result.components()
            && self.result.admits(result)
    }
}

/// `has_math` is whether the whole library is there for `ty`.
fn intrinsic_gives(function: Intrinsic, ty: Type, count: usize, has_math: bool) -> Option<Type> {
    use Intrinsic::*;
    match (function, ty, count) {
        (Fmod, F32 | F64, 2) => Some(ty),
        (Wrap, F32 | F64, 1) | (LeadingZeros, U32, 1) => Some(I32),
        (Random, U32, 5) | (SumError, F32, 2) => Some(F32),
        (Atan2 | Pow, _, 2) | (Hypot, _, 2..) if has_math => Some(ty),
        (Fmod | Wrap | LeadingZeros | Random | SumError | Atan2 | Pow | Hypot, ..) => None,
        (_, _, 1) if has_math => Some(ty),
        _ => None,
    }
}
