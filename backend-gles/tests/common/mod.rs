use percell_backend_gles::{Gles, Options, Tier};

/// Every tier, with each kind of storage, and with tiles.
pub fn devices() -> Vec<Gles> {
    let [gles2, gles3, gles31] =
        [Tier::Gles2, Tier::Gles3, Tier::Gles31].map(|tier| Options::default().tier(tier));
    let packed = [&gles2, &gles3].map(|it| it.clone().packed(true));
    let tiled = [&gles3, &gles31].map(|it| it.clone().tiles(true));
    let all = [gles2, gles3, gles31].into_iter().chain(packed).chain(tiled);
    all.map(|options| Gles::open(&options).unwrap()).collect()
}
