//! How a kernel uses its grid and its arrays, for a caller that has to choose a size or a rank.

use percell_core::data::MAX_RANK;

/// How a kernel uses its grid and its arrays, in one kind of call.
#[derive(Clone, Debug)]
pub struct Usage {
    /// Whether it reads the cell's coordinate along each axis.
    pub coordinates: [bool; 3],
    /// Whether the size along each axis shows in any other way.
    pub sizes: [bool; 3],
    /// Whether it draws.
    pub draws: bool,
    /// The indices that move along just one axis.
    pub walks: Vec<Walk>,
    /// For each position in the call, what becomes of its elements.
    pub elements: Vec<ElementUse>,
    /// For each position and each index, whether it is a constant above 0, which a length of 1 would miss.
    pub several: Vec<[bool; MAX_RANK]>,
}

/// An index into an array that depends on one coordinate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Walk {
    /// The coordinate's axis.
    pub axis: usize,
    /// The array's position in the call.
    pub position: usize,
    /// The dimension that it indexes, unless it counts through all the elements.
    pub dimension: Option<usize>,
    /// Whether it is the coordinate itself, give or take an offset.
    pub is_direct: bool,
}

/// The most that is done with an array's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ElementUse {
    /// None is read.
    None,
    /// They are only returned, as rows could be too.
    Returned,
    /// They are computed with.
    Numbers,
}
