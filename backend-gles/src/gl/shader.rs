//! Shaders and their uniforms.

use glow::HasContext;
use percell_core::Result;
use percell_core::ir::Scalar;

use super::object::{Name, Object};
use super::{Gl, failed};
use crate::{IS_WEB, Tier};

/// Where a uniform is. The driver gives none for a uniform that it optimised away.
pub type Location = glow::UniformLocation;

/// A linked program.
#[derive(Debug)]
pub struct Shader {
    name: glow::Program,
    _owned: Object,
    /// The vertex shader's uniform.
    pub(super) extent: Option<Location>,
}

/// A program that the driver may still be compiling.
pub struct Compiling {
    name: glow::Program,
    owned: Object,
    /// Deleting a stage takes effect when its program is deleted.
    stages: Vec<Object>,
}

/// A uniform's value.
#[derive(Clone, Copy, Debug)]
pub enum Setting {
    Scalar(Scalar),
    Ivec2([i32; 2]),
    Vec2([f32; 2]),
    Vec4([f32; 4]),
}

impl Gl {
    /// Compiles a tier's compute shader, or its fragment shader along with ours for vertices.
    pub fn shader(&mut self, tier: Tier, source: &str) -> Result<Shader> {
        let compiling = self.start_shader(tier, source)?;
        self.finish_shader(compiling)
    }

    /// The first half of [`Self::shader`], which asks the driver nothing, and so needn't wait.
    pub fn start_shader(&mut self, tier: Tier, source: &str) -> Result<Compiling> {
        let vertex = format!("{}{}", tier.glsl_version(), include_str!("vertex.glsl"));
        let sources: &[_] = match tier.is_compute() {
            true => &[(glow::COMPUTE_SHADER, source)],
            false => &[(glow::VERTEX_SHADER, &vertex), (glow::FRAGMENT_SHADER, source)],
        };
        // SAFETY: current.
        unsafe {
            let created = self.api.create_program();
            let (owned, mut stages) = (self.own(created.map(Name::Program))?, Vec::new());
            let Name::Program(name) = owned.name else { unreachable!("it is a program") };
            for &(kind, source) in sources {
                let created = self.api.create_shader(kind);
                let owned = self.own(created.map(Name::Stage))?;
                let Name::Stage(stage) = owned.name else { unreachable!("it is a stage") };
                self.api.shader_source(stage, source);
                self.api.compile_shader(stage);
                self.api.attach_shader(name, stage);
                stages.push(owned);
            }
            self.api.bind_attrib_location(name, 0, "corner");
            self.api.link_program(name);
            Ok(Compiling { name, owned, stages })
        }
    }

    /// Whether [`Self::finish_shader`] would have to wait. Only a browser tells.
    pub fn is_compiling(&self, program: &Compiling) -> bool {
        IS_WEB
            && self.info.has("GL_KHR_parallel_shader_compile")
            // SAFETY: current, and the extension is there.
            && !unsafe { self.api.get_program_completion_status(program.name) }
    }

    pub fn finish_shader(
        &mut self,
        Compiling { name, owned, stages }: Compiling,
    ) -> Result<Shader> {
        // SAFETY: current.
        unsafe {
            for stage in &stages {
                let Name::Stage(stage) = stage.name else { unreachable!("it is a stage") };
                if !self.api.get_shader_compile_status(stage) {
                    self.check()?;
                    return Err(rejected(&self.api.get_shader_info_log(stage)));
                }
            }
            let is_linked = self.api.get_program_link_status(name);
            self.check()?;
            if !is_linked {
                return Err(rejected(&self.api.get_program_info_log(name)));
            }
            let extent = self.api.get_uniform_location(name, "extent");
            Ok(Shader { name, _owned: owned, extent })
        }
    }

    pub fn locate(&self, shader: &Shader, uniform: &str) -> Option<Location> {
        // SAFETY: current.
        unsafe { self.api.get_uniform_location(shader.name, uniform) }
    }

    pub fn use_shader(&self, shader: &Shader) {
        // SAFETY: current.
        unsafe { self.api.use_program(Some(shader.name)) }
    }

    /// Sets a uniform of the shader in use.
    pub fn set(&self, at: Option<&Location>, setting: Setting) {
        // SAFETY: current; only ES 3 shaders have unsigned uniforms.
        unsafe {
            match setting {
                Setting::Scalar(Scalar::U32(x)) => self.api.uniform_1_u32(at, x),
                Setting::Scalar(Scalar::F32(x)) => self.api.uniform_1_f32(at, x),
                Setting::Scalar(int_or_bool) => {
                    self.api.uniform_1_i32(at, int_or_bool.bits() as i32)
                }
                Setting::Ivec2([x, y]) => self.api.uniform_2_i32(at, x, y),
                Setting::Vec2([x, y]) => self.api.uniform_2_f32(at, x, y),
                Setting::Vec4([x, y, z, w]) => self.api.uniform_4_f32(at, x, y, z, w),
            }
        }
    }
}

fn rejected(log: &str) -> percell_core::Error {
    let log = log.trim_matches(|it: char| it.is_whitespace() || it == '\0');
    // Warnings may come before the error.
    let error = log.lines().find(|it| it.to_ascii_lowercase().contains("error"));
    let reason = error.or(log.lines().next()).unwrap_or("it gave no reason");
    log::debug!("the driver rejected a shader:\n{log}");
    failed(format!("the driver rejected a shader: {reason}"))
        .with_help("the kernel may be too large for this GPU; try another backend")
}
