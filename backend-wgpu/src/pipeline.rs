//! A shader that the driver has compiled.

use std::borrow::Cow;
use std::ops::Range;

use percell_core::{Error, ErrorKind, Result};
use percell_gpu::Variant;
use wgpu::{
    BindGroupLayout, BindGroupLayoutDescriptor, BufferBindingType, ComputePipeline, Device,
};

use crate::context::Context;
use crate::shader::{self, ShaderKey};
use crate::uniform::Uniform;

pub struct Pipeline {
    /// The invocations of a work group, along each axis.
    pub group: [u32; 3],
    pub uniforms: Vec<Uniform>,
    layout: BindGroupLayout,
    pub compiled: ComputePipeline,
}

impl Pipeline {
    pub fn new(context: &Context, variant: &Variant, key: &ShaderKey) -> Result<Self> {
        let (module, uniforms) = shader::write(variant, key);
        let (count, max) = (uniforms.len(), context.limits.uniform_words);
        if count > max {
            let message = format!("the kernel needs {count} uniforms, and this GPU allows {max}");
            return Err(Error::new(ErrorKind::Limit, message).with_help("pass numbers in an array"));
        }
        context.checked(|| {
            let (device, entries) = (&context.device, &entries(key));
            let layout = device
                .create_bind_group_layout(&BindGroupLayoutDescriptor { label: None, entries });
            let compiled = compile(device, module, &layout);
            Ok(Self { group: key.group, uniforms, layout, compiled })
        })
    }

    /// Binds these ranges of bytes: the uniforms, the status record, and then each page.
    pub fn bind<'a>(
        &self,
        context: &Context,
        ranges: impl Iterator<Item = (&'a wgpu::Buffer, Range<u64>)>,
    ) -> wgpu::BindGroup {
        let entry = |((buffer, range), binding): ((_, Range<u64>), _)| {
            let (offset, size) = (range.start, wgpu::BufferSize::new(range.end - range.start));
            let resource =
                wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer, offset, size });
            wgpu::BindGroupEntry { binding, resource }
        };
        let entries: Vec<_> = ranges.zip(0..).map(entry).collect();
        let request =
            wgpu::BindGroupDescriptor { label: None, layout: &self.layout, entries: &entries };
        context.device.create_bind_group(&request)
    }
}

fn entries(key: &ShaderKey) -> Vec<wgpu::BindGroupLayoutEntry> {
    let storage = |is_written: bool| BufferBindingType::Storage { read_only: !is_written };
    let pages = key.pages.iter().map(|it| storage(it.is_written));
    let entry = |(ty, binding)| wgpu::BindGroupLayoutEntry {
        binding,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None },
        count: None,
    };
    let types = [BufferBindingType::Uniform, storage(true)].into_iter().chain(pages);
    types.zip(0..).map(entry).collect()
}

fn compile(device: &Device, module: naga::Module, layout: &BindGroupLayout) -> ComputePipeline {
    let source = wgpu::ShaderSource::Naga(Cow::Owned(module));
    let request = wgpu::ShaderModuleDescriptor { label: None, source };
    let mut checks = wgpu::ShaderRuntimeChecks::checked();
    checks.force_loop_bounding = false;
    #[expect(unsafe_code, reason = "wgpu would give every loop a 64-bit counter")]
    // SAFETY: the one check that is left out guards against loops that never end. Core's loop limit
    // is a part of every prepared module, so there are none.
    let module = unsafe { device.create_shader_module_trusted(request, checks) };
    let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        bind_group_layouts: &[Some(layout)],
        ..Default::default()
    });
    device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: Some(&layout),
        module: &module,
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    })
}
