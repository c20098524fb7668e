//! Keeps the values whose mask is truthy. Each thread counts its parts, and then copies them.

use percell_core::Result;
use percell_core::data::{ElementVec, Elements, Number};

use super::{PART, unwritten, with_slice};
use crate::parallel;

pub fn run(values: Elements<'_>, components: usize, mask: Elements<'_>) -> Result<ElementVec> {
    let kept = with_slice!(mask, |mask| parallel::map(mask.chunks(PART), truthy));
    with_slice!(values, |values| copy(values, components, &kept))
}

/// The places of a part's truthy elements.
fn truthy<T: Number>(mask: &[T]) -> Vec<u16> {
    let (mut places, mut count) = (vec![0; mask.len()], 0);
    // A branch here would be mispredicted as often as the mask is irregular.
    for (at, &flag) in mask.iter().enumerate() {
        places[count] = at as u16;
        count += usize::from(Into::<f64>::into(flag).abs() > 0.0);
    }
    places.truncate(count);
    places.shrink_to_fit();
    places
}

fn copy<T: Number>(values: &[T], components: usize, kept: &[Vec<u16>]) -> Result<ElementVec> {
    let mut result = unwritten::<T>(kept.iter().map(Vec::len).sum::<usize>() * components)?;
    let mut rest = &mut result[..];
    let parts = values.chunks(PART.saturating_mul(components)).zip(kept).map(|(from, places)| {
        (from, places, rest.split_off_mut(..places.len() * components).expect("it was counted"))
    });
    parallel::for_each(parts, |(from, places, to)| {
        let places = places.iter().map(|&it| usize::from(it));
        if components == 1 {
            return to.iter_mut().zip(places).for_each(|(to, at)| *to = from[at]);
        }
        for (to, at) in to.chunks_exact_mut(components).zip(places) {
            to.copy_from_slice(&from[at * components..][..components]);
        }
    });
    Ok(result.into())
}
