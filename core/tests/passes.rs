//! Runs the files in `passes/`, each named after the pass that it tests.
//!
//! A file is a list of cases with blank lines between them:
//!
//! ```text
//! ; What the case shows.
//! test PASS... SETTING...
//! the module before
//! =>
//! the module after
//! ```
//!
//! Both modules also run on the reference backend, and must give the same bits.
//!
//! | Setting | Meaning |
//! | --- | --- |
//! | `shader`, `floats-only` | The target's capabilities; by default a CPU's |
//! | `loop-limit=N` | The loop limit |
//! | `no-run` | The two aren't run, since the pass changes how a module is launched or read |
//!
//! With `PERCELL_BLESS=1`, what the passes give is written after each `=>`. Read the diff.

use std::fs;
use std::path::Path;

use percell_backend_cpu::Cpu;
use percell_core::analysis::ranges::LaunchBounds;
use percell_core::backend::{Array, Backend, Capabilities, Data, Launch, Storage};
use percell_core::data::{ElementVec, Shape};
use percell_core::ir::{Axis, Module, Scalar, parse, validate};
use percell_core::passes::{
    self, Barriers, FillLoops, Options, PIPELINE, PassContext, Tile, fuse, reschedule,
};
use percell_core::{ErrorKind, SourceFile};

/// The grid of every launch. Each dimension of each input is as long as a row of it.
const SIZE: [u32; 3] = [64, 3, 1];

const BARRIERS: Barriers = Barriers { integers: true, hides_extremes: false, fast_math: false };
const FAST_MATH: Barriers = Barriers { hides_extremes: true, fast_math: true, ..BARRIERS };
const FLOATS_ONLY: Barriers = Barriers { integers: false, ..BARRIERS };

type Rewrite = fn(Module) -> Module;

/// The passes that a backend runs after `prepare`.
const BACKEND_PASSES: &[(&str, Rewrite)] = &[
    ("coarsen", |it| passes::coarsen(&it, Tile::new([2, 1], SIZE), &[]).module),
    ("check-loops", passes::check_loops),
    ("fill-loops", |it| passes::fill_loops(it, FillLoops { max_unrolled: 4, stores: 2 })),
    ("float-barriers", |it| passes::float_barriers(&it, BARRIERS)),
    ("float-barriers-fast-math", |it| passes::float_barriers(&it, FAST_MATH)),
    ("float-barriers-floats-only", |it| passes::float_barriers(&it, FLOATS_ONLY)),
    ("sign-barriers", |it| passes::sign_barriers(&it)),
    ("tables-to-inputs", |it| passes::tables_to_inputs(it, |it| it.elements.len() <= 2).0),
    ("interior", interior),
    ("bounded-interior", bounded_interior),
    ("version", |it| passes::version(&bounded_interior(it.clone()), &it)),
    ("share-loads", |it| passes::share_loads(&it).unwrap().0),
    ("delinearize", |it| reschedule::delinearize(&it, 192, 16).unwrap().0),
    ("pack-operands", |it| reschedule::pack_operands(&it, SIZE[0]).unwrap().module),
    ("with-budget", |it| reschedule::with_budget(&it)),
    ("list-cells", |it| reschedule::list_cells(&it, SIZE)),
    ("split-reduction", |it| reschedule::split_reduction(&it, [2, 1, 1]).unwrap().parts),
    ("join-reduction", |it| reschedule::split_reduction(&it, [2, 1, 1]).unwrap().whole),
    ("linearize", |it| passes::linearize(&it)),
    ("partial-unroll", |it| {
        let walks: Vec<_> = passes::row_walks(&it).iter().map(|it| it.index).collect();
        passes::partial_unroll(&it, &walks)
    }),
    ("single-trip-loops", passes::single_trip_loops),
    ("inline", |it| inlined(&it, fuse::Site::Cell)),
    ("inline-at-loads", |it| inlined(&it, fuse::Site::Load)),
    ("inner-window", |it| windows(&it)[0].clone()),
    ("edge-window", |it| windows(&it)[1].clone()),
];

#[test]
fn each_pass_gives_what_its_file_shows() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/passes");
    let names = PIPELINE.iter().map(|it| it.name).chain(BACKEND_PASSES.iter().map(|it| it.0));
    let mut names: Vec<_> = names.map(|it| format!("{it}.ir")).collect();
    let files = fs::read_dir(&folder).unwrap();
    let mut files: Vec<_> =
        files.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names.dedup();
    files.sort();
    assert_eq!(files, names, "each pass has one file");

    for name in files {
        let text = fs::read_to_string(folder.join(&name)).unwrap();
        let cases: Vec<_> = text.split("\n\n").map(|it| (it, completed(&name, it))).collect();
        if std::env::var_os("PERCELL_BLESS").is_some() {
            let cases: Vec<_> = cases.into_iter().map(|it| it.1).collect();
            fs::write(folder.join(&name), cases.join("\n")).unwrap();
            continue;
        }
        for (case, found) in cases {
            assert!(
                case.trim() == found.trim(),
                "{name} has\n{case}\n\nbut the passes give\n{found}"
            );
        }
    }
}

/// A case, with what its passes give after the `=>`.
fn completed(file: &str, case: &str) -> String {
    let (head, _) = case.split_once("\n=>").expect("a case has a `=>`");
    let command = head.lines().find(|it| it.starts_with("test ")).expect("a case has a `test`");
    let source = SourceFile::new(file, head.replacen(command, "", 1));
    let before = parse(&source).unwrap_or_else(|error| panic!("{error}"));
    validate(&before).unwrap_or_else(|error| panic!("{}", error.located(&source)));

    let (mut capabilities, mut options) = (Capabilities::default(), Options::default());
    let (mut names, mut runs) = (Vec::new(), true);
    for word in command.split(' ').skip(1) {
        match word {
            "shader" => capabilities = Capabilities::shader(),
            "floats-only" => capabilities = Capabilities::floats_only(),
            "no-run" => runs = false,
            _ if let Some(limit) = word.strip_prefix("loop-limit=") => {
                options.loop_limit = limit.parse().unwrap();
            }
            name => names.push(name),
        }
    }
    assert_eq!(format!("{}.ir", names[0]), file, "a case starts with its file's pass");

    let context = PassContext::new(&capabilities, options);
    let after = names.iter().fold(before.clone(), |module, &name| {
        match PIPELINE.iter().find(|it| it.name == name) {
            Some(pass) => pass.run(module, &context),
            None => BACKEND_PASSES.iter().find(|it| it.0 == name).expect("a pass's name").1(module),
        }
    });
    validate(&after).unwrap_or_else(|error| panic!("{file}: {error}\n{after}"));
    if runs {
        assert!(
            results(&before) == results(&after),
            "{file}: the results change\n{head}\n=>\n{after}"
        );
    }
    format!("{head}\n=>\n{after}")
}

fn interior(module: Module) -> Module {
    let grid = SIZE.map(|it| 0..it);
    with_launch(&module, |it| {
        passes::Interior::of(&module, it, &grid, &Capabilities::default()).module
    })
}

/// A module of one input, after a call of itself.
fn inlined(module: &Module, site: fuse::Site) -> Module {
    let feeds = [[fuse::Feed::Input(0)], [fuse::Feed::Output { step: 0, output: 0 }]];
    fuse::inline(&feeds.each_ref().map(|feeds| fuse::Step { module, feeds }), site)
}

/// The modules for bands along x.
fn windows(module: &Module) -> [Module; 2] {
    with_launch(module, |it| {
        fuse::Windows::of(module, it, Axis::X, &Capabilities::default()).modules
    })
}

fn bounded_interior(module: Module) -> Module {
    let bounds =
        with_launch(&module, |it| LaunchBounds::of(it, &passes::structural_uniforms(&module)));
    passes::bounded_interior(&module, &bounds, &Capabilities::shader()).0
}

/// The bytes of each output, or how the run fails.
fn results(module: &Module) -> Result<Vec<Vec<u8>>, ErrorKind> {
    let program = Cpu::default().compile(module.clone()).unwrap();
    let bytes = |storage: Storage| match storage.data() {
        Data::Host(elements) => elements.bytes().to_vec(),
        _ => unreachable!("the reference backend computes on the host"),
    };
    let outputs = with_launch(module, |it| program.run(it)).map_err(|it| it.kind())?;
    Ok(outputs.into_iter().map(bytes).collect())
}

/// Uniforms are 7, 8 and so on. Elements are quarters of both signs, truncated for integers.
fn with_launch<T>(module: &Module, work: impl FnOnce(&Launch<'_>) -> T) -> T {
    let uniforms = module.uniforms().iter().zip(7..).map(|(&ty, n)| Scalar::of(ty, n.into()));
    let contents = module.inputs().iter().map(|input| {
        let shape = Shape::new(&vec![SIZE[0] as usize; input.rank.into()]).unwrap();
        let mut elements = ElementVec::zeros(input.element, shape.elements()).unwrap();
        let mut target = elements.target();
        (0..shape.elements()).for_each(|at| target.set(at, (at * 37 % 101) as f64 / 4.0 - 10.0));
        (shape, elements)
    });
    let (uniforms, contents): (Vec<_>, Vec<_>) = (uniforms.collect(), contents.collect());
    let inputs = contents.iter().map(|(shape, it)| Array::new(*shape, Data::Host(it.elements())));
    work(&Launch::new(SIZE, &uniforms, &inputs.collect::<Vec<_>>()))
}
