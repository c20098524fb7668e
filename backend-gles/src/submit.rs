//! Draws or dispatches the chunks of a run.

use std::sync::Arc;

use percell_core::Result;
use percell_core::backend::Launch;
use percell_core::passes::Tile;
use percell_gpu::{Chunk, stamp};

use crate::IS_WEB;
use crate::array::{Backing, Job};
use crate::context::Driver;
use crate::gl::{Blank, Gl, Location, Shader, StorageBuffer, Texture};
use crate::layout::{Format, Rect};
use crate::pass::{Pass, STATUS_BINDING, Store, Target};
use crate::plan::{Page, RunLayout};
use crate::status::{Record, Written, blank};
use crate::transfer::Pages;
use crate::uniform::{Draw, Uniform};
use crate::upload::Arguments;

/// A kernel's shader, and where the driver has put its uniforms.
pub struct KernelShader {
    pub shader: Shader,
    pub uniforms: Vec<(Uniform, Location)>,
    pub work_group: [usize; 2],
}

/// A run's arrays on the device.
pub struct Bindings {
    layout: RunLayout,
    arguments: Arguments,
    /// The targets of each pass.
    targets: Vec<Vec<Backing>>,
    /// The launch's cells.
    pub cells: usize,
    can_fail: bool,
    /// The dispatch that is under way, and where it reports.
    current: Option<(usize, Reporter)>,
}

enum Reporter {
    /// The target with this index, which was cleared to a blank.
    Target(usize, Blank),
    /// A status block, and what its count will be once the work groups so far have finished.
    Block(Arc<StorageBuffer>, u32),
}

impl Bindings {
    /// Uploads the arguments, and allocates the targets.
    pub fn new(driver: &mut Driver, job: &Job<'_>, layout: RunLayout) -> Result<Self> {
        let arguments = Arguments::upload(driver, layout.tier, job, &layout.placement)?;
        let (gl, cells) = (&mut driver.gl, job.launch.cells());
        let mut allocated = |pass: &Pass, target: &Target| match target.store {
            Store::Block => gl.buffer(4 * target.components() * cells).map(Backing::Block),
            Store::Texture(it) => Pages::new(gl, pass.layout(target, it)).map(Backing::Textures),
        };
        let of_pass =
            |pass: &Pass| pass.writes.targets.iter().map(|it| allocated(pass, it)).collect();
        let targets = layout.passes.iter().map(of_pass).collect::<Result<_>>()?;
        let can_fail = job.schedule.variant.can_fail();
        Ok(Self { layout, arguments, targets, cells, can_fail, current: None })
    }

    pub fn submit(
        &mut self,
        gl: &mut Gl,
        launch: &Launch<'_>,
        KernelShader { shader, uniforms, work_group }: &KernelShader,
        chunk: Chunk,
    ) -> Result<()> {
        let (tier, dispatch, ends_dispatch) = (self.layout.tier, chunk.dispatch, chunk.is_last);
        let page = &self.layout.pages[dispatch];
        let reporter = self.current.take().filter(|_| !chunk.is_first()).map(|it| it.1);
        let mut reporter = match tier.is_compute() {
            true => self.bind_results(gl, page, reporter)?,
            false => self.attach_results(gl, page, reporter)?,
        };
        self.arguments.bind(gl);
        gl.use_shader(shader);
        let ([x, y, _], [width, height, _]) =
            (chunk.origin.map(|it| it as usize), chunk.size.map(|it| it as usize));
        let (placement, pass) = (&self.layout.placement, &self.layout.passes[page.pass]);
        let chunk = Rect { x, y, width, height };
        let draw = Draw { tier, launch, placement, pass, page: &page.rows, chunk };
        uniforms.iter().for_each(|(uniform, at)| gl.set(Some(at), draw.value(*uniform)));
        match &mut reporter {
            Reporter::Target(..) => gl.draw(shader, chunk),
            Reporter::Block(_, count) => {
                let groups = [width.div_ceil(work_group[0]), height.div_ceil(work_group[1])];
                *count = count.wrapping_add((groups[0] * groups[1]) as u32);
                gl.dispatch(groups);
            }
        }
        if IS_WEB && !ends_dispatch {
            // A watchdog times each job, and nobody may be waiting between these chunks.
            gl.flush();
        }
        self.current = Some((dispatch, reporter));
        Ok(())
    }

    fn textures(&self, page: &Page) -> Vec<&Texture> {
        let textures = self.targets[page.pass].iter().map(|it| match it {
            Backing::Textures(it) => &it.textures[page.index],
            Backing::Block(_) => unreachable!("a fragment shader writes textures"),
        });
        textures.collect()
    }

    /// Makes a page the target of draws. For a page's first chunk, one target is cleared to a blank,
    /// and will report the status.
    fn attach_results(
        &self,
        gl: &mut Gl,
        page: &Page,
        known: Option<Reporter>,
    ) -> Result<Reporter> {
        let textures = self.textures(page);
        gl.attach(&textures)?;
        Ok(known.unwrap_or_else(|| {
            // Every target is written by the same draws, so one can report for all.
            let at = textures.iter().position(|it| it.format != Format::PIXELS).unwrap_or(0);
            let blank = blank(textures[at].format);
            gl.clear(at, blank);
            // A driver that kills a job would take the clear with it.
            gl.flush();
            Reporter::Target(at, blank)
        }))
    }

    /// Binds a page for a compute shader to write, and its status block, which is made if need be.
    fn bind_results(&self, gl: &mut Gl, page: &Page, known: Option<Reporter>) -> Result<Reporter> {
        let (status, count) = match known {
            Some(Reporter::Block(status, count)) => (status, count),
            _ => {
                let first = stamp();
                (gl.buffer_of(bytemuck::cast_slice(&[first, 0, 0]))?, first)
            }
        };
        gl.bind_block(STATUS_BINDING, &status, 0..status.bytes);
        let pass = &self.layout.passes[page.pass];
        let (texels, image) = match pass.writes.tile {
            Tile::SINGLE => (pass.grid.span(&page.rows), page.index),
            _ => (0..self.cells, 0),
        };
        for (at, backing) in self.targets[page.pass].iter().enumerate() {
            let size = 4 * pass.writes.targets[at].components();
            let bytes = size * texels.start..size * texels.end;
            match backing {
                Backing::Textures(it) => gl.bind_image(at, &it.textures[image]),
                Backing::Block(it) => gl.bind_block(STATUS_BINDING + 1 + at, it, bytes),
            }
        }
        Ok(Reporter::Block(status, count))
    }

    pub fn status_record(&self, Driver { gl, inspector, .. }: &mut Driver) -> Result<Record> {
        let (dispatch, reporter) = self.current.as_ref().expect("a chunk was submitted");
        let page = &self.layout.pages[*dispatch];
        let written = match reporter {
            &Reporter::Target(at, blank) => {
                let target = self.textures(page)[at];
                let may_hold_faults = self.can_fail && target.format != Format::PIXELS;
                inspector.inspect(gl, self.layout.tier, (target, blank), may_hold_faults)?
            }
            Reporter::Block(buffer, count) => Written::Block(buffer.clone(), *count),
        };
        let pass = self.layout.passes[page.pass].clone();
        Ok(Record {
            written,
            pass,
            first_row: page.rows.start,
            #[cfg(target_arch = "wasm32")]
            alarm: Default::default(),
        })
    }

    pub fn into_results(self) -> impl Iterator<Item = Backing> {
        let targets = self.layout.passes.into_iter().flat_map(|it| it.writes.targets);
        self.targets.into_iter().flatten().zip(targets).filter(|it| !it.1.is_status).map(|it| it.0)
    }
}
