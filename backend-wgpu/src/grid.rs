//! Covers a grid with work groups, and those with dispatches.

/// The shapes that a work group of 64 invocations can have, best first.
const GROUPS: [[u32; 3]; 6] =
    [[16, 4, 1], [64, 1, 1], [4, 16, 1], [1, 64, 1], [4, 4, 4], [1, 1, 64]];
pub const GROUP_SIZE: usize = 64;

fn groups(size: [u32; 3], group: [u32; 3]) -> [u32; 3] {
    [0, 1, 2].map(|axis| size[axis].div_ceil(group[axis]))
}

fn count(groups: [u32; 3]) -> usize {
    groups.iter().map(|&it| it as usize).product()
}

/// The best shape that leaves few invocations idle. Each is another shader, so a small grid takes
/// the first that it can.
pub fn group_for(size: [u32; 3]) -> [u32; 3] {
    let shapes = &GROUPS[usize::from(size[1] == 1)..];
    let needed = |&group: &[u32; 3]| count(groups(size, group));
    let least = shapes.iter().map(needed).min().unwrap_or(0);
    *shapes.iter().find(|it| needed(it) <= least + least / 4 + 16).expect("one needs the least")
}

/// How many work groups cover a grid.
pub fn groups_for(size: [u32; 3]) -> usize {
    count(groups(size, group_for(size)))
}

/// A box of work groups, which one dispatch runs.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    /// The position of its first invocation.
    pub origin: [u32; 3],
    pub groups: [u32; 3],
}

impl Piece {
    pub fn count(self) -> usize {
        count(self.groups)
    }
}

/// What is left to dispatch of a grid.
pub struct Pieces {
    group: [u32; 3],
    groups: [u32; 3],
    /// How many groups a dispatch may have along each axis.
    max_span: u32,
    /// How many groups have been taken, along x first.
    taken: usize,
}

impl Pieces {
    pub fn new(size: [u32; 3], group: [u32; 3], max_span: u32) -> Self {
        Self { group, groups: groups(size, group), max_span, taken: 0 }
    }

    /// How many groups there are in all.
    pub fn count(&self) -> usize {
        count(self.groups)
    }

    /// The next piece, of at most this many groups but at least one: whole layers, whole rows, or a
    /// part of a row.
    pub fn take(&mut self, most: usize) -> Option<Piece> {
        if self.taken == self.count() {
            return None;
        }
        let mut piece = Piece { origin: [0; 3], groups: [1; 3] };
        let (mut position, mut room) = (self.taken, most);
        for axis in 0..3 {
            let length = self.groups[axis] as usize;
            let start = position % length;
            let span = (length - start).min(room.min(self.max_span as usize)).max(1);
            (piece.origin[axis], piece.groups[axis]) =
                (start as u32 * self.group[axis], span as u32);
            position /= length;
            room = if span == length { room / length } else { 0 };
        }
        self.taken += piece.count();
        Some(piece)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_cover_a_grid_once_at_any_pace() {
        for size @ [width, height, depth] in
            [[1, 1, 1], [23, 1, 1], [4, 17, 3], [3, 2, 40], [9, 9, 9]]
        {
            for (first, max_span) in [(0, 100), (5, 100), (100, 7), (usize::MAX, 4)] {
                let mut runs = vec![0; count(size)];
                let mut pieces = Pieces::new(size, [1; 3], max_span);
                let mut paces = [first, 2, 50, 400].into_iter().cycle();
                while let Some(Piece { origin, groups }) = pieces.take(paces.next().unwrap()) {
                    assert!(groups.iter().all(|&it| it <= max_span));
                    let [xs, ys, zs] = [0, 1, 2].map(|at| origin[at]..origin[at] + groups[at]);
                    assert!(xs.end <= width && ys.end <= height && zs.end <= depth);
                    for row in zs.flat_map(|z| ys.clone().map(move |y| z * height + y)) {
                        xs.clone().for_each(|x| runs[(row * width + x) as usize] += 1);
                    }
                }
                assert!(runs.iter().all(|&n| n == 1), "{size:?} from {first}");
            }
        }
    }

    #[test]
    fn a_thin_grid_leaves_few_invocations_idle() {
        for size in
            [[9999, 1, 1], [1, 9999, 1], [1, 1, 9999], [4, 5000, 1], [4, 4, 999], [999, 2, 1]]
        {
            let invocations = GROUP_SIZE * groups_for(size);
            assert!(invocations < count(size) * 11 / 10, "{size:?}");
        }
    }
}
