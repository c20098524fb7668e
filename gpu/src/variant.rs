//! A variant of a kernel: a module that a shader writer has only to print.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use percell_core::ir::*;
use percell_core::passes::{self, Barriers, FillLoops, Sharing, Tile};
use percell_core::{Error, Span};

use crate::interior::Interior;
use crate::race::Race;
use crate::{Workarounds, dropped_work};

/// What the runtime's choice and lowering of variants depend on.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// Whether shaders have integers.
    pub integers: bool,
    /// What the driver must be spared.
    pub workarounds: Workarounds,
    /// Which fills of local arrays become loops.
    pub fills: FillLoops,
    /// Whether to use tiles always or never, if the user chose.
    pub tiles: Option<bool>,
    /// Likewise for work-group memory.
    pub shares: Option<bool>,
}

/// How a kernel is coarsened.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Tiling {
    pub tile: Tile,
    /// The indices of the loops that are partly unrolled.
    pub unrolled: Vec<Value>,
    /// The number of the [`Interior`] that it is for, and whether that has an edge.
    pub interior: Option<(usize, bool)>,
}

/// A kernel's module, perhaps coarsened, and made safe from the driver.
pub struct Variant {
    /// The plain variant has none.
    pub(crate) tiling: Option<Tiling>,
    /// One invocation. If it is coarsened, it has two more uniforms, the grid's size along x and y, and
    /// then [those of its schedule](crate::Schedule::limits).
    pub module: Module,
    /// The code that each `Fail` reports, in the order of [`Block::walk`]. Codes count from 1.
    pub codes: Vec<usize>,
    /// What each code stands for: a fault, its place, and which cell of the tile has it.
    faults: Vec<(Fault, Span, usize)>,
    /// What a work group shares, if anything. It is then [`GROUP_SIDE`](passes::GROUP_SIDE) invocations
    /// square.
    pub sharing: Option<Sharing>,
    /// The same variant with sharing, and the race against that.
    shared: OnceLock<Option<Arc<Self>>>,
    pub(crate) race: Mutex<Race>,
}

impl Variant {
    pub(crate) fn plain(kernel: &Module, settings: Settings) -> Self {
        Self::new(None, kernel.clone(), Vec::new(), settings)
    }

    pub(crate) fn tiled(
        kernel: &Module,
        interior: Option<&Interior>,
        tiling: Tiling,
        settings: Settings,
    ) -> Self {
        let Tiling { tile, ref unrolled, .. } = tiling;
        let (module, failing) = match interior {
            Some(Interior { module, region: Some(_), .. }) => {
                let inner =
                    passes::coarsen(module, Tile { is_ragged: [false; 2], ..tile }, unrolled);
                let edge = passes::coarsen(kernel, tile, &[]);
                (
                    passes::version(&inner.module, &edge.module),
                    [inner.failing, edge.failing].concat(),
                )
            }
            _ => {
                let it = passes::coarsen(interior.map_or(kernel, |it| &it.module), tile, unrolled);
                (it.module, it.failing)
            }
        };
        Self::new(Some(tiling), module, failing, settings)
    }

    /// `failing` is the cell of the tile that each `Fail` speaks for.
    fn new(
        tiling: Option<Tiling>,
        module: Module,
        failing: Vec<usize>,
        settings: Settings,
    ) -> Self {
        let barriers = Barriers {
            integers: settings.integers,
            hides_extremes: settings.workarounds.contains(Workarounds::HIDE_EXTREME_FLOATS),
            fast_math: settings.workarounds.contains(Workarounds::GUARD_SPECIAL_VALUES),
        };
        let module = passes::fill_loops(module, settings.fills);
        let mut module = passes::float_barriers(&module, barriers);
        if settings.workarounds.contains(Workarounds::HIDE_SIGNED_COMPARISONS) {
            module = passes::sign_barriers(&module);
        }
        let module = passes::check_loops(module);

        let (mut codes, mut faults, mut cells) = (Vec::new(), Vec::new(), failing.into_iter());
        let mut by_place: HashMap<_, Vec<usize>> = HashMap::new();
        module.body().walk(&mut |&Instruction { ref statement, span }| {
            let &Statement::Fail { fault, .. } = statement else { return };
            let cell = if fault == Fault::LoopCut { 0 } else { cells.next().unwrap_or(0) };
            // Unrolling copies a `Fail`, and its copies share a code.
            let nearby = by_place.entry((span, cell)).or_default();
            let known =
                nearby.iter().copied().find(|&code| faults[code - 1] == (fault, span, cell));
            codes.push(known.unwrap_or_else(|| {
                faults.push((fault, span, cell));
                nearby.push(faults.len());
                faults.len()
            }));
        });
        Self {
            tiling,
            module,
            codes,
            faults,
            sharing: None,
            shared: OnceLock::new(),
            race: Mutex::default(),
        }
    }

    /// The same with its loads in work-group memory, if it has any to share.
    pub(crate) fn shared(&self) -> Option<&Arc<Self>> {
        let make = || {
            let tiling = Some(self.tiling.clone()?);
            let (module, sharing) = passes::share_loads(&self.module)?;
            let (codes, faults, sharing) = (self.codes.clone(), self.faults.clone(), Some(sharing));
            Some(Arc::new(Self {
                tiling,
                module,
                codes,
                faults,
                sharing,
                shared: OnceLock::new(),
                race: Mutex::default(),
            }))
        };
        self.shared.get_or_init(make).as_ref()
    }

    /// The cells of one invocation.
    pub fn tile(&self) -> Tile {
        self.tiling.as_ref().map_or(Tile::SINGLE, |it| it.tile)
    }

    /// Whether any cell can fail.
    pub fn can_fail(&self) -> bool {
        !self.codes.is_empty()
    }

    /// The error for a [`Status::fault`](crate::Status::fault), in a run whose first cell is `origin`.
    pub(crate) fn error(&self, (code, position): (usize, [u32; 3]), origin: [u32; 3]) -> Error {
        let Some(&(fault, span, cell)) = self.faults.get(code.wrapping_sub(1)) else {
            return dropped_work();
        };
        let cell = self.tile().locate(position, cell);
        fault.error(span, Some(std::array::from_fn(|axis| origin[axis] + cell[axis])))
    }
}

/// What a shader calls the uniform that holds an [opaque](Ambient::Opaque) constant.
pub fn opaque_name(constant: Scalar) -> String {
    let name = match constant {
        Scalar::Bool(true) => "yes",
        Scalar::Bool(false) => "no",
        Scalar::I32(0) => "intZero",
        Scalar::F32(it) if it.to_bits() == f32::NAN.to_bits() => "notANumber",
        Scalar::F32(it @ 0.0) if it.is_sign_negative() => "minusZero",
        Scalar::F32(0.0) => "zero",
        Scalar::F32(1.0) => "one",
        Scalar::F32(f32::MAX) => "greatest",
        Scalar::F32(f32::MIN) => "least",
        Scalar::F32(f32::INFINITY) => "infinity",
        Scalar::F32(f32::NEG_INFINITY) => "minusInfinity",
        _ => return format!("{}Bits{:08x}", constant.ty(), constant.bits()),
    };
    name.into()
}
