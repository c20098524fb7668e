//! What only the tier that generates machine code has.
#![cfg(all(any(target_arch = "x86_64", target_arch = "aarch64"), target_os = "linux"))]

use percell_backend_simd::InstructionSet;
use percell_core::backend::Monitor;
use percell_core::data::Element;
use percell_core::{Error, Iteration};

use super::*;

fn detail(backend: &Simd, name: &str) -> Option<String> {
    backend.report().details.iter().find(|it| it.0 == name).map(|it| it.1.clone())
}

/// `a[y][x + shift]`.
fn shifted() -> Module {
    let mut b = Builder::default();
    let (input, shift) = (b.input(Element::F32, 2, 1 << 20), b.uniform(Type::I32));
    let [x, y] = [Axis::X, Axis::Y].map(|axis| b.ambient(Ambient::Cell(axis)));
    let moved = b.add(x, shift);
    let element = b.op(Op::Load(input, [y, moved][..].into()));
    finish(b, &[element])
}

/// From now on, `mprotect` on this thread fails for executable memory, as on a hardened system.
#[cfg(target_arch = "x86_64")]
fn refuse_executable_memory() {
    use libc::*;
    let step = |code: u32, k, jt, jf| sock_filter { code: code as u16, jt, jf, k };
    let mut steps = [
        step(BPF_LD | BPF_W | BPF_ABS, 0, 0, 0),
        step(BPF_JMP | BPF_JEQ | BPF_K, SYS_mprotect as u32, 0, 3),
        step(BPF_LD | BPF_W | BPF_ABS, std::mem::offset_of!(seccomp_data, args) as u32 + 16, 0, 0),
        step(BPF_JMP | BPF_JSET | BPF_K, PROT_EXEC as u32, 0, 1),
        step(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES as u32, 0, 0),
        step(BPF_RET | BPF_K, SECCOMP_RET_ALLOW, 0, 0),
    ];
    let filter = sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
    // SAFETY: The filter is valid, and outlives the call.
    unsafe {
        assert_eq!(prctl(PR_SET_NO_NEW_PRIVS, 1usize, 0usize, 0usize, 0usize), 0);
        assert_eq!(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER as usize, &raw const filter), 0);
    }
}

// qemu, which runs these tests for ARM64, has no seccomp.
#[test]
#[cfg(target_arch = "x86_64")]
fn a_system_that_refuses_executable_memory_gets_the_portable_tier() {
    let earlier = eager();
    assert_eq!(detail(&earlier, "tier").unwrap(), "jit", "these tests need AVX2");
    let refused = move || {
        refuse_executable_memory();
        let later = Simd::fastest();
        assert_eq!(detail(&later, "tier").unwrap(), "portable");
        assert!(detail(&later, "no machine code").unwrap().contains("refuses executable memory"));
        let insisting = Simd::open(&Options::default().instruction_set(InstructionSet::Avx2));
        assert_eq!(insisting.unwrap_err().kind(), ErrorKind::Unavailable);

        let values: Vec<f32> = (0..40).map(|it| it as f32).collect();
        let (inputs, uniforms) = ([array(&values[..], &[1, 40])], [Scalar::I32(1)]);
        for backend in [earlier, later] {
            let program = backend.compile(shifted()).unwrap();
            let found = outcome(program.as_ref(), &Launch::new([39, 1, 1], &uniforms, &inputs));
            assert_eq!(found.unwrap(), bytemuck::cast_slice::<_, u32>(&values[1..]));
        }
    };
    std::thread::spawn(refused).join().unwrap();
}

#[test]
#[cfg(target_arch = "aarch64")]
fn arm64_gets_neon_code() {
    assert_eq!(Simd::fastest().report().device, "NEON machine code");
    assert_eq!(detail(&Simd::fastest(), "tier").unwrap(), "jit");
    let error = Simd::open(&Options::default().instruction_set(InstructionSet::Avx2)).unwrap_err();
    assert!(error.message().contains("this processor lacks AVX2"), "{error}");
}

#[test]
#[cfg(target_arch = "x86_64")]
fn the_report_names_the_widest_instruction_set_or_the_one_asked_for() {
    let named = |backend: &Simd| detail(backend, "instruction set").unwrap();
    let open = |set| Simd::open(&Options::default().instruction_set(set));
    assert_eq!(named(&open(InstructionSet::Avx2).unwrap()), "AVX2");
    let has_avx512 = is_x86_feature_detected!("avx512f")
        && is_x86_feature_detected!("avx512dq")
        && is_x86_feature_detected!("avx512bw")
        && is_x86_feature_detected!("avx512vl");
    if has_avx512 {
        assert_eq!(named(&open(InstructionSet::Avx512).unwrap()), "AVX-512");
        assert_eq!(named(&Simd::fastest()), "AVX-512");
    } else {
        let error = open(InstructionSet::Avx512).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unavailable);
        assert!(error.message().contains("this processor lacks AVX-512"), "{error}");
        assert_eq!(named(&Simd::fastest()), "AVX2");
    }
}

#[test]
fn no_page_is_writable_and_executable() {
    let program = eager().compile(shifted()).unwrap();
    let inputs = [array(&[0f32; 64][..], &[1, 64])];
    program.run(&Launch::new([64, 1, 1], &[Scalar::I32(1)], &inputs)).unwrap();
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    let pages: Vec<Vec<_>> = maps.lines().map(|it| it.split_whitespace().collect()).collect();
    assert!(pages.iter().any(|it| it[1] == "r-xp" && it.len() == 5), "no code was generated");
    assert!(!pages.iter().any(|it| it[1].contains("wx")), "{maps}");
}

/// More kinds of launch than a program remembers, each seen more than once.
#[test]
fn code_for_one_kind_of_launch_is_never_used_for_another() {
    let rivals = Rivals::new(shifted());
    let values: Vec<f32> = (0..6 * 64).map(|it| it as f32).collect();
    for (shift, shape) in
        (-2..=2).flat_map(|it| [[6, 64], [8, 48], [5, 64]].map(|shape| (it, shape)))
    {
        let (inputs, uniforms) =
            ([array(&values[..shape[0] * shape[1]], &shape)], [Scalar::I32(shift)]);
        for size in [[64, 6, 1], [48, 8, 1], [65, 5, 1], [48, 6, 1], [3, 40, 1], [64, 6, 1]] {
            rivals.agree(&Launch::new(size, &uniforms, &inputs), (shift, shape));
        }
    }
}

#[test]
fn a_launch_that_does_not_suit_its_program_is_refused() {
    let program = Simd::fastest().compile(shifted()).unwrap();
    let (floats, bytes, shift) = ([0f32; 64], [0u8; 64], [Scalar::I32(0)]);
    for wrong in
        [array(&floats[..], &[2, 64]), array(&floats[..], &[64]), array(&bytes[..], &[1, 64])]
    {
        let found = outcome(program.as_ref(), &Launch::new([64, 2, 1], &shift, &[wrong]));
        assert_eq!(found, Err(ErrorKind::Internal));
    }
}

#[test]
fn a_failure_names_its_cell_in_any_vector_row_and_layout() {
    let mut b = Builder::default();
    let (input, mut is_chosen) = (b.input(Element::F32, 2, 1 << 20), b.constant(true));
    let cell = Axis::ALL.map(|axis| b.ambient(Ambient::Cell(axis)));
    for coordinate in cell {
        let (chosen, own) = (b.uniform(Type::F32), b.convert(Type::F32, coordinate));
        let agrees = b.eq(own, chosen);
        is_chosen = b.and(is_chosen, agrees);
    }
    b.fail(is_chosen, Fault::LoopLimit(0));
    // Rows share this load, so a step has several.
    let (count, zero) = (b.constant(20), b.constant(0f32));
    let sum = b.count(count, &[zero], None, |b, i, sum| {
        let element = b.op(Op::Load(input, [i, cell[0]][..].into()));
        vec![b.add(sum[0], element)]
    });
    let module = finish(b, &sum);
    let inputs = [array(&[0f32; 20 * 70][..], &[20, 70])];
    let cells = [
        ([70, 9, 2], [29, 6, 1]),
        ([70, 9, 2], [69, 8, 0]),
        ([3, 20, 2], [1, 17, 1]),
        ([2, 2, 1], [1, 1, 0]),
    ];
    let backends = Simd::generating_on_every_instruction_set(Eagerness::Always);
    assert!(!backends.is_empty(), "these tests need AVX2");
    for (backend, (size, [x, y, z])) in backends.iter().flat_map(|it| cells.map(|cell| (it, cell)))
    {
        let program = backend.compile(module.clone()).unwrap();
        let chosen = [x, y, z].map(|it| Scalar::F32(it as f32));
        let error = program.run(&Launch::new(size, &chosen, &inputs)).unwrap_err();
        assert!(error.message().starts_with(&format!("cell ({x}, {y}, {z}) passed")), "{error}");
    }
}

fn watched(module: Module, size: [u32; 3], monitor: &Monitor) -> Result<(), Error> {
    let mut launch = Launch::new(size, &[], &[]);
    launch.monitor = Some(monitor);
    Simd::fastest().compile(module)?.run(&launch).map(drop)
}

#[test]
fn progress_counts_each_cell_once() {
    for size in [[3, 1, 1], [17, 3, 1], [5, 40_001, 1], [1001, 703, 2]] {
        let (mut b, monitor) = (Builder::default(), Monitor::default());
        let x = b.ambient(Ambient::Cell(Axis::X));
        watched(finish(b, &[x]), size, &monitor).unwrap();
        assert_eq!(monitor.cells(), size.map(u64::from).iter().product::<u64>());
    }
}

#[test]
fn cancelling_stops_a_loop_that_never_ends() {
    let mut b = Builder::default();
    let (x, always) = (b.ambient(Ambient::Cell(Axis::X)), b.constant(true));
    let results = b.repeat(&[x], None, |b, state| Iteration {
        repeat: always,
        next: vec![b.mul(state[0], 3)],
        results: state.to_vec(),
    });
    let (module, monitor) = (finish(b, &results), Monitor::default());
    std::thread::scope(|scope| {
        let run = scope.spawn(|| watched(module, [100, 1, 1], &monitor));
        std::thread::sleep(std::time::Duration::from_millis(50));
        monitor.cancel();
        assert_eq!(run.join().unwrap().unwrap_err().kind(), ErrorKind::Cancelled);
    });
}

/// Thousands of values are live at once, and a loop passes each on to its neighbour.
#[test]
fn a_huge_kernel_spills() {
    let mut b = Builder::default();
    let x = b.ambient(Ambient::Cell(Axis::X));
    let of_cell = (0..4000)
        .map(|it| if it % 3 == 0 { b.constant(it) } else { b.xor(x, it) })
        .collect::<Vec<_>>();
    let count = b.constant(17);
    let rotated = b.count(count, &of_cell, None, |_, _, state| {
        (0..state.len()).map(|it| state[(it + 3) % 3999]).collect()
    });
    let hash = rotated.into_iter().chain(of_cell).fold(x, |hash, it| {
        let scaled = b.mul(hash, 31);
        b.add(scaled, it)
    });
    Rivals::new(finish(b, &[hash])).agree(&Launch::new([19, 1, 1], &[], &[]), ());
}

/// On ARM64 a conditional branch reaches only a megabyte.
#[test]
fn a_loop_may_have_megabytes_of_code() {
    let mut b = Builder::default();
    let x = b.ambient(Ambient::Cell(Axis::X));
    let count = b.and(x, 3);
    let hash = b.count(count, &[x], None, |b, _, state| {
        let mix = |hash, step: i32| {
            let divisor = b.add(x, step);
            let quotient = b.div(hash, divisor);
            let mixed = b.mul(hash, 31);
            b.xor(mixed, quotient)
        };
        vec![(0..12_000).fold(state[0], mix)]
    });
    let (module, launch) = (finish(b, &hash), Launch::new([8, 1, 1], &[], &[]));
    let [found, expected] = [&Simd::fastest() as &dyn Backend, &Cpu::default()]
        .map(|it| outcome(it.compile(module.clone()).unwrap().as_ref(), &launch));
    assert_eq!(found, expected);
    let [general, _] = Simd::instructions(InstructionSet::ALL[0], &module, &launch).unwrap();
    assert!(general.len() > 1 << 20, "{}", general.len());
}
