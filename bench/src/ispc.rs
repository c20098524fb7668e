//! ISPC, whose versions of the workloads are compiled to libraries and run on rayon's threads.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::{Context, Result, ensure};
use libloading::Library;
use percell_backend_simd::{InstructionSet, Options, Simd};

use crate::node;
use crate::timing::{Timed, best_into};
use crate::workload::Workload;

/// Each thread has this many pieces to take.
const PIECES_PER_THREAD: usize = 16;

type Function =
    unsafe extern "C" fn(arguments: *const *const f32, out: *mut f32, first: i32, last: i32);

/// The widest targets for this processor. For each workload the fastest counts.
fn targets() -> &'static [&'static str] {
    if cfg!(target_arch = "aarch64") {
        &["neon-i32x4", "neon-i32x8"]
    } else if Simd::open(&Options::default().instruction_set(InstructionSet::Avx512)).is_ok() {
        &["avx2-i32x8", "avx2-i32x16", "avx512skx-i32x16"]
    } else {
        &["avx2-i32x8", "avx2-i32x16"]
    }
}

pub struct Ispc {
    pub version: String,
    libraries: Vec<Library>,
}

impl Ispc {
    /// Compiles the workloads into `folder`.
    pub fn compile(program: &str, folder: &Path) -> Result<Self> {
        let banner = node::output(&mut node::command(&[program, "--version"]))?;
        let version =
            banner.split_whitespace().find(|it| it.starts_with(|c: char| c.is_ascii_digit()));
        let library = |target| {
            let [object, library] = ["o", "so"].map(|it| folder.join(format!("{target}.{it}")));
            let flags = [
                "-O2",
                "--pic",
                "--wno-perf",
                &format!("--target={target}"),
                "ispc/workloads.ispc",
                "-o",
            ];
            node::output(node::command(&[program]).args(flags).arg(&object))?;
            node::output(node::command(&["cc", "-shared", "-o"]).args([&library, &object]))?;
            // SAFETY: The library was just built from our source, and has no initialisers.
            Ok(unsafe { Library::new(library) }?)
        };
        Ok(Self {
            version: version.context("it prints no version")?.into(),
            libraries: targets().iter().map(library).collect::<Result<_>>()?,
        })
    }

    /// Times a workload into a ready buffer, if there is a version of it.
    pub fn time(&self, name: &str, workload: &Workload) -> Option<Result<Timed>> {
        // SAFETY: Every function in the source has this signature.
        let functions =
            self.libraries.iter().map(|it| unsafe { it.get::<Function>(name.as_bytes()) }.ok());
        let functions: Vec<_> = functions.collect::<Option<_>>()?;
        let all = functions.iter().map(|it| time(**it, workload)).collect::<Result<Vec<_>>>();
        all.map(|all| all.into_iter().min_by(|a, b| a.milliseconds.total_cmp(&b.milliseconds)))
            .transpose()
    }
}

fn time(function: Function, workload: &Workload) -> Result<Timed> {
    let floats = workload.floats()?;
    let arguments: Vec<_> = floats.iter().map(|it| it.as_ptr().expose_provenance()).collect();
    let (rows, threads) =
        (*workload.output().last().context("it has no size")?, rayon::current_num_threads());
    let piece = rows.div_ceil(threads * PIECES_PER_THREAD);
    let timed = best_into(workload.numbers(), |out| {
        let (out, next) = (out.as_mut_ptr().expose_provenance(), AtomicUsize::new(0));
        let work = || {
            while let Some(first) = Some(next.fetch_add(piece, Relaxed)).filter(|&it| it < rows) {
                let (out, last) =
                    (std::ptr::with_exposed_provenance_mut(out), rows.min(first + piece));
                // SAFETY: The function is written for this workload's sizes, and pieces don't overlap.
                unsafe { function(arguments.as_ptr().cast(), out, first as i32, last as i32) };
            }
        };
        rayon::in_place_scope(|scope| {
            (1..threads).for_each(|_| scope.spawn(|_| work()));
            work();
        });
        Ok(())
    })?;
    ensure!(workload.accepts(&timed.result), "its result is wrong");
    Ok(timed)
}
