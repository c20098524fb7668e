//! A shader in the languages that naga writes.

use naga::back::wgsl;
#[cfg(not(target_arch = "wasm32"))]
use naga::back::{msl, spv};
use naga::valid::{Capabilities, ValidationFlags, Validator};
use percell_core::{Error, ErrorKind, Result};
use percell_gpu::{Listing, Variant};

use super::{ShaderKey, with_deep_stack, write};
use crate::context::causes;

/// A shading language.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Language {
    /// WGSL, the language of WebGPU.
    Wgsl,
    /// The Metal Shading Language.
    #[cfg(not(target_arch = "wasm32"))]
    Msl,
    /// SPIR-V for Vulkan, which is binary.
    #[cfg(not(target_arch = "wasm32"))]
    SpirV,
}

pub fn translate(variant: &Variant, key: &ShaderKey, language: Language) -> Result<Listing> {
    with_deep_stack(|| listing(&write(variant, key).0, language))
}

fn listing(module: &naga::Module, language: Language) -> Result<Listing> {
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::empty());
    let info = validator.validate(module).map_err(refused)?;
    Ok(match language {
        Language::Wgsl => {
            let text = wgsl::write_string(module, &info, wgsl::WriterFlags::empty());
            Listing::Text(text.map_err(refused)?)
        }
        #[cfg(not(target_arch = "wasm32"))]
        Language::Msl => {
            let text =
                msl::write_string(module, &info, &metal_options(module), &Default::default());
            Listing::Text(text.map_err(refused)?.0)
        }
        #[cfg(not(target_arch = "wasm32"))]
        Language::SpirV => {
            let flags = spv::WriterFlags::DEBUG;
            let options = spv::Options { flags, force_loop_bounding: false, ..Default::default() };
            let words = spv::write_vec(module, &info, &options, None).map_err(refused)?;
            Listing::Binary(words.into_iter().flat_map(u32::to_le_bytes).collect())
        }
    })
}

/// Each binding is the Metal buffer of the same number, and their sizes are in the next.
#[cfg(not(target_arch = "wasm32"))]
fn metal_options(module: &naga::Module) -> msl::Options {
    let target = |(_, global): (_, &naga::GlobalVariable)| {
        let (binding, access) = (global.binding?, global.space.access());
        let (buffer, mutable) =
            (Some(binding.binding as u8), access.contains(naga::StorageAccess::STORE));
        Some((binding, msl::BindTarget { buffer, mutable, ..Default::default() }))
    };
    let resources = msl::EntryPointResources {
        resources: module.global_variables.iter().filter_map(target).collect(),
        sizes_buffer: Some(module.global_variables.len() as u8),
        ..Default::default()
    };
    msl::Options {
        lang_version: (2, 0),
        per_entry_point_map: [(super::code::ENTRY_POINT.into(), resources)].into(),
        fake_missing_bindings: false,
        force_loop_bounding: false,
        ..Default::default()
    }
}

fn refused(error: impl std::error::Error) -> Error {
    Error::new(ErrorKind::Internal, format!("naga refused percell's shader: {}", causes(&error)))
}
