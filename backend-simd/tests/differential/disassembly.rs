//! Decodes the code for every instruction set, whether or not this processor can run it.
#![cfg(all(target_arch = "x86_64", target_os = "linux"))]

use std::collections::BTreeSet;

use iced_x86::{CpuidFeature, Decoder, DecoderOptions, Instruction, OpKind};
use percell_backend_simd::InstructionSet;

use super::random::Input;
use super::*;

/// What a processor is checked for before it gets an instruction set, and what those imply.
fn features(set: InstructionSet) -> BTreeSet<CpuidFeature> {
    use CpuidFeature::*;
    let base = [INTEL8086, INTEL386, X64, CMOV, MULTIBYTENOP];
    let vectors: &[_] = match set {
        InstructionSet::Avx2 => &[AVX, AVX2, FMA],
        InstructionSet::Avx512 => &[AVX, AVX2, AVX512F, AVX512DQ, AVX512BW, AVX512VL],
        _ => unreachable!("{set} is not an x86 instruction set"),
    };
    base.into_iter().chain([BMI2]).chain(vectors.iter().copied()).collect()
}

/// Checks that a routine is whole instructions, whose jumps go to instructions and whose constants
/// are aligned. Returns the features that it uses.
fn decode(bytes: &[u8]) -> BTreeSet<CpuidFeature> {
    let all: Vec<Instruction> = Decoder::new(64, bytes, DecoderOptions::NONE).into_iter().collect();
    let starts: BTreeSet<_> = all.iter().map(Instruction::ip).collect();
    for it in &all {
        let (code, at) = (it.code(), it.ip());
        assert!(!it.is_invalid(), "the bytes at {at} of {bytes:02x?} are no instruction");
        if it.op0_kind() == OpKind::NearBranch64 {
            assert!(starts.contains(&it.near_branch64()), "{code:?} at {at} goes astray");
        }
        if it.is_ip_rel_memory_operand() {
            let (address, size) = (it.ip_rel_memory_address(), it.memory_size().size() as u64);
            assert!(address >= bytes.len() as u64, "{code:?} at {at} reads instructions");
            assert!(address.is_multiple_of(size), "{code:?} at {at} is misaligned");
        }
    }
    all.iter().flat_map(Instruction::cpuid_features).copied().collect()
}

/// Calls `visit` with modules that have every operation, load and store between them.
fn for_each_sample(mut visit: impl FnMut(&Module, &Launch<'_>)) {
    for (ty, axis) in TYPES.into_iter().flat_map(|ty| [(ty, Axis::X), (ty, Axis::Y)]) {
        let mut b = Builder::default();
        let first = b.ambient(Ambient::Cell(axis));
        let second = b.shr(first, 1);
        let [left, right] = [first, second].map(|index| edge(&mut b, ty, index));
        let results: Vec<_> = every_op(ty, left, right).into_iter().map(|op| b.op(op)).collect();
        visit(&finish(b, &results), &Launch::new([64, 64, 1], &[], &[]));
    }
    for (module, input) in operations::strided_loads() {
        visit(&module, &Launch::new(operations::STRIDED_SIZE, &[], &[input.array()]));
    }
    visit(&fast_math::products_and_sums(), &Launch::new([64, 1, 1], &[], &[]));
    visit(&operations::interleaved_stores(), &Launch::new([64, 1, 1], &[], &[]));
    for seed in 0..200 {
        let case = random::case(&mut fastrand::Rng::with_seed(seed));
        let inputs: Vec<_> = case.inputs.iter().map(Input::array).collect();
        visit(&case.module, &Launch::new([70, 9, 1], &case.uniforms, &inputs));

        let case = interiors::case(seed, None);
        let inputs: Vec<_> = case.inputs.iter().map(Input::array).collect();
        visit(&case.module, &Launch::new(case.size, &case.uniforms, &inputs));
    }
}

#[test]
fn code_disassembles_and_uses_just_the_features_that_are_checked_for() {
    for &set in InstructionSet::ALL {
        let mut used = BTreeSet::new();
        for_each_sample(|module, launch| {
            let routines = Simd::instructions(set, module, launch).unwrap();
            used.extend(routines.iter().flat_map(|it| decode(it)));
        });
        assert_eq!(used, features(set), "{set}");
    }
}
