//! Living in an app's context, and beside it.

use glow::*;
use percell::ErrorKind;
use percell::gles::{self, TextureFormat, Tier};

use crate::app::App;
use crate::*;

const INVERT: &str = "function (image) { const p = image[this.thread.y][this.thread.x];
    this.color(1 - p[0], p[1], p[2], p[3]); }";

/// Sets all the state that could spoil an upload, a draw or a read.
fn make_hostile(gl: &glow::Context) {
    let es3 = gl.version().major >= 3;
    // SAFETY: the context is current, and nothing is drawn.
    unsafe {
        [BLEND, CULL_FACE, DITHER, SCISSOR_TEST, DEPTH_TEST, STENCIL_TEST]
            .into_iter()
            .for_each(|it| gl.enable(it));
        gl.blend_func(ZERO, ZERO);
        gl.cull_face(FRONT_AND_BACK);
        gl.depth_func(NEVER);
        gl.stencil_func(NEVER, 0, 0);
        gl.scissor(1, 2, 3, 4);
        gl.viewport(5, 6, 7, 8);
        gl.color_mask(false, true, false, false);
        gl.clear_color(0.25, 0.5, 0.75, 0.125);
        [PACK_ALIGNMENT, UNPACK_ALIGNMENT].into_iter().for_each(|it| gl.pixel_store_i32(it, 8));
        for name in [
            UNPACK_ROW_LENGTH,
            UNPACK_SKIP_ROWS,
            UNPACK_SKIP_PIXELS,
            PACK_ROW_LENGTH,
            PACK_SKIP_ROWS,
        ] {
            gl.pixel_store_i32(name, 3);
        }
        gl.bind_framebuffer(FRAMEBUFFER, gl.create_framebuffer().ok());
        if es3 {
            gl.bind_vertex_array(gl.create_vertex_array().ok());
        }
        gl.bind_buffer(ARRAY_BUFFER, gl.create_buffer().ok());
        gl.vertex_attrib_pointer_f32(0, 3, SHORT, true, 20, 8);
        for target in [ARRAY_BUFFER, PIXEL_PACK_BUFFER, PIXEL_UNPACK_BUFFER] {
            gl.bind_buffer(target, gl.create_buffer().ok());
        }
        for unit in 0..4 {
            gl.active_texture(TEXTURE0 + unit);
            gl.bind_texture(TEXTURE_2D, gl.create_texture().ok());
        }
        let program = gl.create_program().unwrap();
        for (kind, body) in [(VERTEX_SHADER, "gl_Position"), (FRAGMENT_SHADER, "gl_FragColor")] {
            let shader = gl.create_shader(kind).unwrap();
            gl.shader_source(
                shader,
                &format!("#version 100\nvoid main() {{ {body} = vec4(1.0); }}"),
            );
            gl.compile_shader(shader);
            gl.attach_shader(program, shader);
        }
        if es3 {
            gl.transform_feedback_varyings(program, &["gl_Position"], INTERLEAVED_ATTRIBS);
        }
        gl.link_program(program);
        gl.use_program(Some(program));
        if es3 {
            make_es3_hostile(gl);
        }
        assert_eq!(gl.get_error(), NO_ERROR);
    }
}

fn make_es3_hostile(gl: &glow::Context) {
    // SAFETY: the context is current and has OpenGL ES 3.2, and nothing is drawn.
    unsafe {
        gl.enable(RASTERIZER_DISCARD);
        gl.vertex_attrib_divisor(0, 1);
        gl.bind_framebuffer(READ_FRAMEBUFFER, gl.create_framebuffer().ok());
        gl.disable_draw_buffer(BLEND, 1);
        gl.color_mask_draw_buffer(2, true, false, false, true);
        // Its filter wants mipmaps, so every texture is incomplete under it.
        (0..4).for_each(|unit| gl.bind_sampler(unit, gl.create_sampler().ok()));
        for (target, index) in
            [(SHADER_STORAGE_BUFFER, 0), (SHADER_STORAGE_BUFFER, 1), (TRANSFORM_FEEDBACK_BUFFER, 0)]
        {
            gl.bind_buffer_range(target, index, gl.create_buffer().ok(), 256, 512);
            gl.buffer_data_size(target, 1024, STATIC_DRAW);
        }
        gl.bind_buffer_base(SHADER_STORAGE_BUFFER, 2, gl.create_buffer().ok());
        let image = gl.create_texture().ok();
        gl.bind_texture(TEXTURE_2D, image);
        gl.tex_storage_2d(TEXTURE_2D, 2, R32F, 2, 2);
        (0..4).for_each(|unit| gl.bind_image_texture(unit, image, 1, false, 0, READ_WRITE, R32F));
        gl.begin_transform_feedback(TRIANGLES);
    }
}

/// The context's state, as pairs of a name and its values. What this version lacks stays zero.
fn state(gl: &glow::Context) -> Vec<(u32, [f32; 4])> {
    #[rustfmt::skip]
    let names = [
        BLEND, CULL_FACE, DITHER, SCISSOR_TEST, DEPTH_TEST, STENCIL_TEST, RASTERIZER_DISCARD,
        SCISSOR_BOX, VIEWPORT, COLOR_WRITEMASK, COLOR_CLEAR_VALUE, ACTIVE_TEXTURE, CURRENT_PROGRAM,
        PACK_ALIGNMENT, PACK_ROW_LENGTH, PACK_SKIP_ROWS, PACK_SKIP_PIXELS, UNPACK_ALIGNMENT,
        UNPACK_ROW_LENGTH, UNPACK_SKIP_ROWS, UNPACK_SKIP_PIXELS, DRAW_FRAMEBUFFER_BINDING,
        READ_FRAMEBUFFER_BINDING, DRAW_BUFFER0, DRAW_BUFFER1, VERTEX_ARRAY_BINDING,
        ARRAY_BUFFER_BINDING, PIXEL_PACK_BUFFER_BINDING, PIXEL_UNPACK_BUFFER_BINDING,
        SHADER_STORAGE_BUFFER_BINDING, TRANSFORM_FEEDBACK_ACTIVE, TRANSFORM_FEEDBACK_PAUSED,
    ];
    #[rustfmt::skip]
    let indexed = [
        SHADER_STORAGE_BUFFER_BINDING, SHADER_STORAGE_BUFFER_START, SHADER_STORAGE_BUFFER_SIZE,
        IMAGE_BINDING_NAME, IMAGE_BINDING_LEVEL, IMAGE_BINDING_ACCESS, IMAGE_BINDING_FORMAT, BLEND,
    ];
    #[rustfmt::skip]
    let attribute = [
        VERTEX_ATTRIB_ARRAY_ENABLED, VERTEX_ATTRIB_ARRAY_BUFFER_BINDING, VERTEX_ATTRIB_ARRAY_SIZE,
        VERTEX_ATTRIB_ARRAY_TYPE, VERTEX_ATTRIB_ARRAY_NORMALIZED, VERTEX_ATTRIB_ARRAY_STRIDE,
    ];
    // SAFETY: the context is current, and no query gives more values than there is room for.
    unsafe {
        let query = |name, get: &dyn Fn(&mut [f32])| {
            let mut values = [0.0; 4];
            get(&mut values);
            (name, values)
        };
        let get = |name| query(name, &|values| gl.get_parameter_f32_slice(name, values));
        let mut state = names.map(get).to_vec();
        state.extend(attribute.map(|it| {
            query(it, &|values| gl.get_vertex_attrib_parameter_f32_slice(0, it, values))
        }));
        let active = gl.get_parameter_i32(ACTIVE_TEXTURE) as u32;
        for at in 0..4 {
            gl.active_texture(TEXTURE0 + at);
            state.extend([TEXTURE_BINDING_2D, SAMPLER_BINDING].map(get));
            state.extend(indexed.map(|it| (it, [gl.get_parameter_indexed_i32(it, at) as f32; 4])));
        }
        gl.active_texture(active);
        while gl.get_error() != NO_ERROR {}
        state
    }
}

fn works_in_hostile_state_and_restores_it(all: &[gles::Options]) {
    for options in all {
        let app = App::new();
        make_hostile(&app.gl);
        let before = state(&app.gl);
        let device = app.adopt(options).unwrap();
        assert_eq!(state(&app.gl), before, "after opening {}", label(&device));

        let bytes: Vec<u8> = (0..35).collect();
        let source =
            "function (a, b) { return a[this.thread.y][this.thread.x] + b[this.thread.x]; }";
        let sum =
            run!(device, [5, 7], source, percell::Array::new(&bytes, [7, 5]), &ramp(5)).unwrap();
        assert_eq!(state(&app.gl), before, "after a run on {}", label(&device));
        assert_cells(&device, &sum.to_vec().unwrap(), 35, |at| (at + at % 5) as f32);
        let picture =
            run!(device, [3, 1], "function () { this.color(1, 0, this.thread.x / 255); }").unwrap();
        assert_eq!(picture.to_pixels().unwrap(), [255, 0, 0, 255, 255, 0, 1, 255, 255, 0, 2, 255]);
        layer::with(|it| it.faults.rejects_shaders = true);
        assert!(values!(device, [1], IDENTITY, &[1.0f32]).is_err());
        drop((sum, picture, device));
        // SAFETY: the context is current.
        assert_eq!(unsafe { app.gl.get_error() }, NO_ERROR);
        assert_eq!(state(&app.gl), before);
    }
}

#[test]
fn hostile_state_changes_no_result_and_is_restored() {
    works_in_hostile_state_and_restores_it(&all_options());
}

#[test]
fn likewise_on_es2() {
    in_own_process(&[("MESA_GLES_VERSION_OVERRIDE", "2.0")], || {
        works_in_hostile_state_and_restores_it(&[options(Tier::Gles2)]);
    });
}

/// A texture with the default settings, under which it can't be sampled.
fn texture(
    gl: &glow::Context,
    [width, height]: [u32; 2],
    format: TextureFormat,
    data: &[u8],
) -> gles::Texture {
    let (internal, channels, ty) = match format {
        TextureFormat::R32f => (R32F, RED, FLOAT),
        _ => (RGBA8, RGBA, UNSIGNED_BYTE),
    };
    // SAFETY: the context is current, and `data` has four bytes for each texel.
    unsafe {
        let texture = gl.create_texture().unwrap();
        gl.bind_texture(TEXTURE_2D, Some(texture));
        let data = PixelUnpackData::Slice(Some(data));
        gl.tex_image_2d(
            TEXTURE_2D,
            0,
            internal as i32,
            width as i32,
            height as i32,
            0,
            channels,
            ty,
            data,
        );
        gles::Texture::new(texture.0.get(), [width, height], format)
    }
}

/// The app's own reading of a texture with four bytes a texel.
fn read(gl: &glow::Context, texture: gles::Texture, channels: u32, ty: u32) -> Vec<u8> {
    let gles::Texture { name, width, height, .. } = texture;
    let mut bytes = vec![0; (4 * width * height) as usize];
    // SAFETY: the context is current, and `bytes` has room.
    unsafe {
        gl.bind_framebuffer(FRAMEBUFFER, gl.create_framebuffer().ok());
        let name = NativeTexture(name.try_into().unwrap());
        gl.framebuffer_texture_2d(FRAMEBUFFER, COLOR_ATTACHMENT0, TEXTURE_2D, Some(name), 0);
        gl.read_pixels(
            0,
            0,
            width as i32,
            height as i32,
            channels,
            ty,
            PixelPackData::Slice(Some(&mut bytes)),
        );
    }
    bytes
}

#[test]
fn a_picture_goes_in_and_out_as_textures_without_a_copy() {
    let size = [101, 50];
    let pixels: Vec<u8> = (0..4 * size[0] * size[1]).map(|it| (it % 251) as u8).collect();
    for options in all_options() {
        let app = App::new();
        let device = app.adopt(&options).unwrap();
        let original = texture(&app.gl, size, TextureFormat::Rgba8, &pixels);
        let traffic = || layer::with(|it| it.seen.bytes_uploaded + it.seen.bytes_read);
        let before = traffic();

        let image = device.import(original).unwrap();
        let inverted = run!(device, size.map(|it| it as usize), INVERT, &image).unwrap();
        let result = device.export(&inverted).unwrap();
        assert!(traffic() - before < pixels.len() / 100);
        assert_eq!(([result.width, result.height], result.format), (size, TextureFormat::Rgba8));
        let expected: Vec<u8> =
            pixels.chunks(4).flat_map(|p| [255 - p[0], p[1], p[2], p[3]]).collect();
        assert!(read(&app.gl, result, RGBA, UNSIGNED_BYTE) == expected, "on {}", label(&device));

        drop((image, inverted, device));
        // SAFETY: the context is current, and the app's texture is still bound.
        let filter = unsafe { app.gl.get_tex_parameter_i32(TEXTURE_2D, TEXTURE_MIN_FILTER) };
        assert_eq!(filter as u32, NEAREST_MIPMAP_LINEAR);
        assert!(read(&app.gl, original, RGBA, UNSIGNED_BYTE) == pixels);
    }
}

#[test]
fn floats_go_in_and_out_as_textures() {
    [false, true].into_iter().for_each(floats_go_in_and_out);
}

fn floats_go_in_and_out(tiles: bool) {
    let bytes =
        |floats: Vec<f32>| floats.into_iter().flat_map(f32::to_ne_bytes).collect::<Vec<_>>();
    let app = App::new();
    let device = app.adopt(&options(Tier::Gles3).tiles(tiles)).unwrap();
    let floats =
        device.import(texture(&app.gl, [6, 5], TextureFormat::R32f, &bytes(ramp(30)))).unwrap();
    assert_eq!(floats.to_vec().unwrap(), ramp(30));
    let halves = run!(
        device,
        [6, 5],
        "function (a) { return a[this.thread.y][this.thread.x] / 2; }",
        &floats
    )
    .unwrap();
    let result = device.export(&halves).unwrap();
    assert_eq!((result.format, result.width, result.height), (TextureFormat::R32ui, 6, 5));
    let expected = bytes(ramp(30).iter().map(|it| it / 2.0).collect());
    assert_eq!(read(&app.gl, result, RED_INTEGER, UNSIGNED_INT), expected);
}

#[test]
fn a_texture_that_is_not_what_was_said_is_refused() {
    let app = App::new();
    let device = app.adopt(&options(Tier::Gles3)).unwrap();
    let real = texture(&app.gl, [2, 2], TextureFormat::Rgba8, &[0; 16]);
    for (name, size, format) in [
        (0, [2, 2], TextureFormat::Rgba8),
        (real.name + 99, [2, 2], TextureFormat::Rgba8),
        (real.name, [2, 3], TextureFormat::Rgba8),
        (real.name, [0, 2], TextureFormat::Rgba8),
        (real.name, [u32::MAX; 2], TextureFormat::Rgba8),
        (real.name, [2, 2], TextureFormat::R32f),
    ] {
        let error = device.import(gles::Texture::new(name, size, format)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Argument, "{error}");
    }
    // SAFETY: the context is current, and the new texture is bound.
    let swizzled = unsafe {
        let swizzled = texture(&app.gl, [2, 2], TextureFormat::Rgba8, &[0; 16]);
        app.gl.tex_parameter_i32(TEXTURE_2D, TEXTURE_SWIZZLE_R, BLUE as i32);
        swizzled
    };
    assert_eq!(device.import(swizzled).unwrap_err().kind(), ErrorKind::Argument);
    let integers = device.upload(&[1i32, 2]).unwrap();
    assert_eq!(device.export(&integers).unwrap_err().kind(), ErrorKind::Unsupported);
    let headless = open(&options(Tier::Gles3));
    assert_eq!(headless.import(real).unwrap_err().kind(), ErrorKind::Unsupported);
    for other in [headless.into(), Device::open("cpu").unwrap()] {
        let foreign = run!(other, [1], IDENTITY, &[1.0f32]).unwrap();
        assert_eq!(device.export(&foreign).unwrap_err().kind(), ErrorKind::Argument);
    }
}

#[test]
fn on_another_thread_a_call_is_an_error_and_a_drop_is_queued() {
    let app = App::new();
    let device = app.adopt(&options(Tier::Gles3)).unwrap();
    let kernel = device.kernel(IDENTITY).output([2]).build().unwrap();
    let buffer = kernel.run((&[1.0f32, 2.0],)).unwrap();
    let objects = || device.trim().map(|()| layer::with(|it| it.seen.objects)).unwrap();
    let before = objects();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for error in [kernel.run((&buffer,)).unwrap_err(), buffer.to_vec().unwrap_err()] {
                assert_eq!(error.kind(), ErrorKind::Unsupported);
                assert!(error.message().contains("thread"), "{error}");
            }
            drop(buffer);
        });
    });
    assert_eq!(layer::with(|it| it.seen.objects), before);
    assert_eq!(objects(), before - 1);
}

#[test]
fn a_context_that_is_not_current_is_an_error_until_it_is() {
    let app = App::new();
    let device = app.adopt(&options(Tier::Gles3)).unwrap();
    let buffer = run!(device, [2], IDENTITY, &[1.0f32, 2.0]).unwrap();
    app.set_current(false);
    assert!(buffer.to_vec().unwrap_err().message().contains("not current"));
    assert_eq!(app.adopt(&options(Tier::Gles3)).unwrap_err().kind(), ErrorKind::Unavailable);
    app.set_current(true);
    assert_eq!(buffer.to_vec().unwrap(), [1.0, 2.0]);
}

#[test]
fn a_context_that_was_replaced_without_notice_leaves_buffers_stale() {
    let adopt = |value: f32| {
        let app = App::new();
        let device = app.adopt(&options(Tier::Gles3)).unwrap();
        (run!(device, [1], IDENTITY, &[value]).unwrap(), app)
    };
    let (old, _) = adopt(1.0);
    // Every object of this device has the same name as one of the last.
    let (new, _app) = adopt(2.0);
    assert!(old.to_vec().unwrap_err().message().contains("stale"));
    drop(old);
    assert_eq!(new.to_vec().unwrap(), [2.0]);
}

#[test]
fn our_own_context_serves_any_thread_and_leaves_the_callers_alone() {
    let app = App::new();
    make_hostile(&app.gl);
    let before = state(&app.gl);
    for device in TIERS.map(options).iter().map(open) {
        let add = device
            .kernel("function (a, k) { return a[this.thread.x] + k; }")
            .output([100])
            .build()
            .unwrap();
        let shared = add.run((&ramp(100), 0.5)).unwrap();
        std::thread::scope(|scope| {
            for thread in 0..4 {
                let (add, shared, device) = (&add, &shared, &device);
                scope.spawn(move || {
                    for k in (thread..80).step_by(4) {
                        let got = add.run((shared, k as f32 + 0.5)).unwrap().to_vec().unwrap();
                        assert_cells(device, &got, 100, |at| (at + k + 1) as f32);
                    }
                });
            }
        });
    }
    assert!(app.is_current());
    assert_eq!(state(&app.gl), before);
}
