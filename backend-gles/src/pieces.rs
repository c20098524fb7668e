//! Splits a page into draws.

use crate::layout::Rect;

/// Pieces start at multiples of this, so that they hold whole work groups and whole blocks of an
/// inspection.
const ALIGNMENT: [usize; 2] = [32, 16];

/// What is left to draw of a page.
pub struct Pieces {
    size: [usize; 2],
    next: [usize; 2],
}

impl Pieces {
    pub fn new(width: usize, height: usize) -> Self {
        Self { size: [width, height], next: [0, 0] }
    }

    /// The next piece of about this many texels: whole rows, or a part of the fewest rows.
    pub fn take(&mut self, texels: usize) -> Option<Rect> {
        let ([x, y], [across, down]) = (self.next, ALIGNMENT);
        let (width, height) = (self.size[0] - x, self.size[1].checked_sub(y).filter(|&it| it > 0)?);
        let piece = match texels / width {
            rows if x == 0 && rows >= height => Rect { x, y, width, height },
            rows if x == 0 && rows >= down => Rect { x, y, width, height: rows - rows % down },
            _ => {
                let columns = (texels / down / across).max(1) * across;
                Rect { x, y, width: width.min(columns), height: height.min(down) }
            }
        };
        self.next = if piece.width == width { [0, y + piece.height] } else { [x + piece.width, y] };
        Some(piece)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_cover_a_page_once_at_any_pace() {
        for (width, height) in [(1, 1), (33, 17), (257, 100), (5, 300)] {
            for first in [0, 1, 600, 5000, 1 << 20] {
                let mut drawn = vec![0; width * height];
                let mut pieces = Pieces::new(width, height);
                let mut paces = [first, 700, 40_000].into_iter().cycle();
                while let Some(it) = pieces.take(paces.next().unwrap()) {
                    assert_eq!((it.x % ALIGNMENT[0], it.y % ALIGNMENT[1]), (0, 0));
                    for y in it.y..it.y + it.height {
                        drawn[y * width..][it.x..it.x + it.width].iter_mut().for_each(|n| *n += 1);
                    }
                }
                assert!(drawn.iter().all(|&n| n == 1), "{width} x {height} from {first}");
            }
        }
    }
}
