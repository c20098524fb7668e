//! Lowers the values that are assigned in several places: results and carried values.

use percell_core::analysis::Slope;
use percell_core::ir::Value;
use rustc_hash::FxHashSet;

use super::lowering::{Lowering, ValueStorage, word_count};
use crate::lanes::Kind;
use crate::portable::bytecode::*;

impl Lowering<'_> {
    /// Gives values the slots or registers that they will be assigned in.
    pub fn declare(&mut self, values: impl Iterator<Item = Value>) {
        for value in values {
            let storage = match self.kind(value) {
                Kind::Uniform => ValueStorage::Uniform(self.slot()),
                Kind::Affine(slope) => {
                    let slope = match slope {
                        Slope::Constant(slope) => self.constant(slope.cast_unsigned().into()),
                        Slope::Uniform => self.slot(),
                    };
                    ValueStorage::Affine(Ramp { first: self.slot(), slope }, self.register())
                }
                Kind::Varying => {
                    let words = 0..word_count(self.module.ty(value));
                    ValueStorage::Varying(words.map(|_| self.register()).collect())
                }
            };
            self.set(value, storage);
        }
    }

    /// Copies the second of each pair to the first, all at once.
    pub fn assign(&mut self, pairs: impl Iterator<Item = (Value, Value)>) {
        let mut moves = Vec::new();
        for (to, from) in pairs {
            let scalar = |to, from| (Operand::Scalar(to), Operand::Scalar(from));
            match self.storage(to).clone() {
                ValueStorage::Varying(words) if self.module.is_undefined(from) => {
                    words.into_iter().for_each(|it| self.emit(BlockInstruction::Reserve(it)));
                }
                _ if self.module.is_undefined(from) => {}
                ValueStorage::Uniform(slot) => moves.push(scalar(slot, self.first(from))),
                ValueStorage::Affine(ramp, _) => {
                    let from = self.ramp(from);
                    moves.push(scalar(ramp.first, from.first));
                    if self.kind(to) == Kind::Affine(Slope::Uniform) {
                        moves.push(scalar(ramp.slope, from.slope));
                    }
                }
                ValueStorage::Varying(words) => {
                    moves.extend(words.into_iter().map(Operand::Vector).zip(self.words(from)));
                }
            }
        }
        moves.retain(|(to, from)| to != from);

        let overwritten: FxHashSet<Operand> = moves.iter().map(|&(to, _)| to).collect();
        for (_, from) in moves.iter_mut().filter(|(_, from)| overwritten.contains(from)) {
            let saved = match from {
                Operand::Scalar(_) => Operand::Scalar(self.slot()),
                Operand::Vector(_) => Operand::Vector(self.register()),
            };
            self.copy(saved, std::mem::replace(from, saved));
        }
        moves.into_iter().for_each(|(to, from)| self.copy(to, from));
    }

    /// Brings the registers of affine values up to date with the ramps that were assigned.
    pub fn settle(&mut self, values: impl Iterator<Item = Value>) {
        for value in values {
            if let ValueStorage::Affine(ramp, _) = *self.storage(value) {
                let lanes = self.spread(ramp);
                self.set(value, ValueStorage::Affine(ramp, lanes));
            }
        }
    }

    fn copy(&mut self, to: Operand, from: Operand) {
        self.emit(match (to, from) {
            (Operand::Vector(to), from) => BlockInstruction::Copy { to, from },
            (Operand::Scalar(to), Operand::Scalar(from)) => BlockInstruction::Move { to, from },
            _ => unreachable!("what is made from a varying value varies"),
        });
    }
}
