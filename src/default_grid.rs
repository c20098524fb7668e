//! The output of a kernel that was given no size: a cell for each place that it reads in its arrays.

use percell_core::{Error, ErrorKind, Result};
use percell_signature::{Descriptor, ElementUse, Walk};
use smallvec::SmallVec;

use crate::Kernel;
use crate::binding::{Binding, Grid, grid_axes};
use crate::objects::outer_lengths;

type Lengths = SmallVec<[usize; 3]>;

impl Kernel {
    pub(crate) fn default_grid(&self, binding: &mut Binding<'_>) -> Result<Grid> {
        // A structure's leaves stand right after it.
        let call = binding.call();
        let leaves = |at| {
            call.structures
                .iter()
                .filter(move |it| it.position == at)
                .flat_map(|it| it.leaves.clone())
        };
        let order =
            Vec::from_iter(call.arguments().flat_map(|at| [at].into_iter().chain(leaves(at))));
        let Some((first, lengths)) =
            order.iter().find_map(|&at| Some((at, grid_lengths(binding, at)?)))
        else {
            if self.code.usage(binding.call())?.coordinates.contains(&true) {
                let message = "the kernel reads `this.thread`, but has no output size and no array to take one from";
                return Err(Error::new(ErrorKind::Output, message).with_help("set its output size"));
            }
            return Ok(Grid::CELL);
        };
        let grid = |lengths: &[usize]| {
            Grid::new(lengths)
                .map_err(|it| it.with_help("it comes from the arrays' sizes; set another"))
        };
        // A kernel may use the size for an array's length, so it needs one to be looked at.
        binding.whole = grid(&lengths.iter().map(|&it| it.max(1)).collect::<Lengths>())?;
        let usage = self.code.usage(binding.call())?;
        let axes =
            (0..3).rfind(|&it| usage.coordinates[it] || (usage.sizes[it] && it < lengths.len()));
        let is_read = usage.elements[first] != ElementUse::None
            || binding.values[first] == Descriptor::Structure;
        let is_followed = usage.coordinates.contains(&true) && is_read;
        let lacks_axis = usage.coordinates[lengths.len()..].contains(&true);
        let Some(last) = axes.filter(|_| is_followed || lacks_axis) else { return grid(&lengths) };
        let axes = if usage.draws { 2 } else { last + 1 };

        // Without a walk to go by, the axes are the first array's outer dimensions.
        let outer = &lengths[lengths.len().saturating_sub(axes)..];
        let length = |axis: usize| {
            let walks =
                usage.walks.iter().filter(|it| it.axis == axis && order.contains(&it.position));
            let telling = walks.filter(|it| it.is_direct || it.position == first);
            match telling
                .min_by_key(|it| (order.iter().position(|&at| at == it.position), !it.is_direct))
            {
                Some(walk) => Some(walked(binding, walk)),
                None if usage.coordinates[axis] || usage.sizes[axis] || usage.draws => {
                    outer.get(axis).copied()
                }
                None => None,
            }
        };
        let mut lengths: SmallVec<[_; 3]> = (0..axes).map(length).collect();
        let is_unsized = |&axis: &usize| lengths.get(axis).is_none_or(Option::is_none);
        if let Some(axis) = (0..3).filter(|&it| usage.coordinates[it]).find(is_unsized) {
            let message = format!(
                "the kernel reads `this.thread.{}`, but has no output size and no dimension of an array to take one from",
                ["x", "y", "z"][axis]
            );
            return Err(Error::new(ErrorKind::Output, message).with_help("set its output size"));
        }
        while lengths.len() > 1 && lengths.last() == Some(&None) {
            lengths.pop();
        }
        grid(&lengths.iter().map(|it| it.unwrap_or(1)).collect::<Lengths>())
    }
}

/// The size of an array's grid, width first.
fn grid_lengths(binding: &Binding<'_>, position: usize) -> Option<Lengths> {
    let (shape, axes) = match binding.values[position] {
        Descriptor::Array(ty, shape) => (shape, grid_axes(ty, &shape)),
        Descriptor::Structure => {
            outer_lengths(binding.arrays.get(position)).map(|it| (it, it.len().min(3)))?
        }
        _ => return None,
    };
    Some(shape[..axes].iter().rev().copied().collect())
}

fn walked(binding: &Binding<'_>, walk: &Walk) -> usize {
    let Descriptor::Array(_, shape) = binding.values[walk.position] else {
        unreachable!("only an array is indexed")
    };
    walk.dimension.map_or(shape.elements(), |it| shape[it])
}
