//! Covers a grid with work groups.

use percell_gpu::volume;

/// The shapes that a work group of 64 invocations can have, best first.
const GROUPS: [[u32; 3]; 6] =
    [[16, 4, 1], [64, 1, 1], [4, 16, 1], [1, 64, 1], [4, 4, 4], [1, 1, 64]];
pub const GROUP_SIZE: usize = 64;

fn groups(size: [u32; 3], group: [u32; 3]) -> usize {
    volume([0, 1, 2].map(|axis| size[axis].div_ceil(group[axis])))
}

/// The best shape that leaves few invocations idle. Each is another shader, so a small grid takes
/// the first that it can.
pub fn group_for(size: [u32; 3]) -> [u32; 3] {
    let shapes = &GROUPS[usize::from(size[1] == 1)..];
    let needed = |&group: &[u32; 3]| groups(size, group);
    let min = shapes.iter().map(needed).min().unwrap_or(0);
    *shapes.iter().find(|it| needed(it) <= min + min / 4 + 16).expect("one needs the fewest")
}

/// How many work groups cover a grid.
pub fn groups_for(size: [u32; 3]) -> usize {
    groups(size, group_for(size))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thin_grid_leaves_few_invocations_idle() {
        for size in
            [[9999, 1, 1], [1, 9999, 1], [1, 1, 9999], [4, 5000, 1], [4, 4, 999], [999, 2, 1]]
        {
            let invocations = GROUP_SIZE * groups_for(size);
            assert!(invocations < volume(size) * 11 / 10, "{size:?}");
        }
    }
}
