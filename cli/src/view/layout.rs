//! Where the picture lies in the window, and the pointer in the picture.

/// Pixels of the window, counted from its bottom left corner.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rectangle {
    pub corner: [i32; 2],
    pub size: [u32; 2],
}

impl Rectangle {
    /// The largest of a picture's proportions, in the middle of the window.
    pub fn fitted(picture: [u32; 2], window: [u32; 2]) -> Self {
        let ratio = |axis: usize| f64::from(window[axis]) / f64::from(picture[axis]);
        let scale = ratio(0).min(ratio(1));
        let size = picture.map(|length| ((f64::from(length) * scale).round() as u32).max(1));
        Self { corner: [0, 1].map(|axis| (window[axis] - size[axis]) as i32 / 2), size }
    }

    /// In the window's top left corner.
    pub fn atop(size: [u32; 2], window: [u32; 2]) -> Self {
        Self { corner: [0, (window[1] - size[1]) as i32], size }
    }
}

/// The mouse.
pub struct Pointer {
    /// In pixels from the window's top left corner.
    pub place: [f64; 2],
    held: bool,
    /// So that a click between two frames is not lost.
    clicked: bool,
}

impl Default for Pointer {
    fn default() -> Self {
        Self { place: [0.0, f64::INFINITY], held: false, clicked: false }
    }
}

impl Pointer {
    pub fn set_button(&mut self, held: bool) {
        self.held = held;
        self.clicked |= held;
    }

    /// The nearest cell, and whether the button has been down since the last call.
    pub fn take(&mut self, cells: [u32; 2], window: [u32; 2]) -> [f32; 3] {
        let picture = Rectangle::fitted(cells, window);
        let [x, y] = self.place.map(|it| it.floor() + 0.5);
        let centre = [x, f64::from(window[1]) - y];
        let [x, y] = [0, 1].map(|axis| {
            let (count, corner) = (f64::from(cells[axis]), f64::from(picture.corner[axis]));
            let cell = (centre[axis] - corner) * count / f64::from(picture.size[axis]);
            cell.floor().clamp(0.0, count - 1.0) as f32
        });
        [x, y, f32::from(std::mem::take(&mut self.clicked) || self.held)]
    }
}
