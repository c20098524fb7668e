//! Known faults of drivers that no self-test can safely look for, and what is done about each.

/// What a driver is spared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Workarounds {
    /// The greatest and least finite floats are uniforms. Fast math, which ANGLE has on Metal, drops
    /// a `max` with the least, and that is how core keeps two operations from being regrouped.
    pub hides_extreme_floats: bool,
    /// No storage block is `readonly`, which Mali's compiler on Android 8 rejects.
    pub omits_readonly: bool,
    /// No one call fills a whole texture from a buffer, which PowerVR before 26.2 gets wrong.
    pub splits_buffer_uploads: bool,
}

impl Workarounds {
    /// For shaders that are written without a driver.
    pub const TYPICAL: Self =
        Self { hides_extreme_floats: true, omits_readonly: false, splits_buffer_uploads: false };

    /// For the driver with this `GL_RENDERER`. None costs enough to ask for its version too.
    pub fn of(renderer: &str) -> Self {
        Self {
            // llvmpipe has no fast math, and pays a branch for each read of a uniform.
            hides_extreme_floats: !renderer.contains("llvmpipe"),
            omits_readonly: renderer.contains("Mali"),
            splits_buffer_uploads: renderer.contains("PowerVR"),
        }
    }
}
