//! Finds the shared helpers that a kernel uses, and checks that every name means something.

use std::sync::Arc;

use percell_core::{Error, ErrorKind, Result};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Outer, Unit, unknown_name};
use crate::Settings;
use crate::builtins::Builtin;

/// The helpers that `kernel` and the `mapped` functions need, in their order. Of two that declare
/// a name, the later counts.
pub fn link(
    kernel: &Unit,
    outer: &[Arc<Outer>],
    mapped: &[String],
    helpers: &[Arc<Unit>],
    settings: &Settings,
) -> Result<Vec<Arc<Unit>>> {
    let declared = helpers.iter().enumerate();
    let declarers: FxHashMap<&str, usize> =
        declared.flat_map(|(at, helper)| helper.names().map(move |name| (name, at))).collect();

    let mut wanted = needs(kernel, &declarers, settings)?;
    for name in mapped.iter().filter(|&name| !kernel.names().any(|it| it == name)) {
        wanted.push(*declarers.get(name.as_str()).ok_or_else(|| {
            Error::new(ErrorKind::Kernel, format!("there is no function `{name}` to map"))
                .with_help("declare it beside the kernel, or add it as a helper")
        })?);
    }
    let reach = |mut wanted: Vec<usize>, used: &FxHashSet<usize>| -> Result<FxHashSet<usize>> {
        let mut reached = FxHashSet::default();
        while let Some(at) = wanted.pop() {
            if !used.contains(&at) && reached.insert(at) {
                wanted.extend(needs(&helpers[at], &declarers, settings)?);
            }
        }
        Ok(reached)
    };
    let mut used = reach(wanted, &FxHashSet::default())?;

    // A call of a variable means the helper that the variable hides, if the variable turns out not
    // to be a function. An outer function's name means one too, if it finds nothing else. Since those
    // are only possible, a helper with an error is left out here, not reported.
    let calls = |at: &usize| &helpers[*at].called;
    let mut called: Vec<_> =
        kernel.called.iter().chain(mapped).chain(used.iter().flat_map(calls)).collect();
    called.extend(outer.iter().flat_map(|it| &it.unit.open_names).map(|it| &it.name.text));
    while let Some(name) = called.pop() {
        let hidden = declarers.get(name.as_str()).copied();
        let more = reach(Vec::from_iter(hidden), &used).unwrap_or_default();
        called.extend(more.iter().flat_map(calls));
        used.extend(more);
    }
    Ok((0..helpers.len()).filter(|at| used.contains(at)).map(|at| helpers[at].clone()).collect())
}

/// The helpers that declare the names which `unit` leaves open.
fn needs(
    unit: &Unit,
    declarers: &FxHashMap<&str, usize>,
    settings: &Settings,
) -> Result<Vec<usize>> {
    if let Some(refusal) = &unit.refusal {
        return Err(refusal.clone());
    }
    let mut needs = Vec::new();
    for open in &unit.open_names {
        let names = || [&open.name].into_iter().chain(&open.fallback);
        match names().find_map(|it| declarers.get(it.text.as_str())) {
            Some(&helper) => needs.push(helper),
            None if Builtin::global(&open.name.text).is_some() => {}
            None if names().any(|it| settings.natives.has(&it.text)) => {}
            // Only a call tells what the outer scope has.
            None if settings.has_scope => {}
            None => return Err(unknown_name(&open.name)),
        }
    }
    Ok(needs)
}
