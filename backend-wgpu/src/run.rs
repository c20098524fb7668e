//! The dispatches of a run. A long one goes in pieces, at the [pace](Pace) of its program.

use std::time::Instant;

use percell_core::Result;
use percell_core::backend::Launch;
use percell_core::gpu::{Cost, Form, Meter, Pace, Patience};

use crate::arrays::Arrays;
use crate::context::Driver;
use crate::grid::{GROUP_SIZE, Pieces};
use crate::pipeline::Pipeline;
use crate::placement::Placement;
use crate::tally::{Blame, Tally};
use crate::word::Dispatch;

/// Fewer would take a GPU as long.
const MIN_GROUPS: usize = 8;

pub struct Run<'a> {
    pub launch: &'a Launch<'a>,
    pub pipeline: &'a Pipeline,
    pub placement: &'a Placement,
    pub cost: Cost,
    /// How many work groups the spilled local arrays have room for.
    pub max_groups: usize,
}

impl Run<'_> {
    pub fn dispatch(
        &self,
        driver: &mut Driver<'_>,
        arrays: &Arrays,
        pace: &mut Pace,
    ) -> Result<Tally> {
        let Self { launch, pipeline, placement, cost, max_groups } = *self;
        let (gpu, tile) = (driver.gpu, pipeline.plan.recipe.tile);
        let uniforms = Form::uniforms(launch);
        let tiled = &Launch::new(tile.covering(launch.size), &uniforms, launch.inputs);

        let mut tally =
            driver.tally(Blame { sites: pipeline.sites.clone(), tile, origin: launch.origin })?;
        let words = (driver.words, 0..(4 * pipeline.words.len() as u64).next_multiple_of(16));
        let ranges =
            [words, driver.tallies.binding(&tally)].into_iter().chain(arrays.pages(&gpu.limits));
        let bound = pipeline.bind(gpu, ranges);

        let mut pieces = Pieces::new(tiled.size, pipeline.plan.group, gpu.limits.groups);
        let affordable =
            |pace: &Pace| (pace.invocations(cost) / GROUP_SIZE).max(MIN_GROUPS).min(max_groups);
        let (total, mut done) = (pieces.count(), 0);
        // Progress is only true of work that was waited for.
        let is_timed = total > affordable(pace) || launch.monitor.is_some();
        if is_timed {
            // So that only this run is timed.
            gpu.submit(|_| {});
            gpu.finish()?;
        }
        let (mut meter, mut patience) =
            (Meter::new(total), Patience::new(!pipeline.sites.is_empty()));
        while let Some(piece) = pieces.take(affordable(pace)) {
            launch.proceed()?;
            let dispatch = Dispatch { tiled, grid: launch.size, placement, origin: piece.origin };
            let words: Vec<u32> = pipeline.words.iter().map(|it| it.bits(&dispatch)).collect();
            let start = Instant::now();
            gpu.queue.write_buffer(driver.words, 0, bytemuck::cast_slice(&words));
            gpu.submit(|encoder| {
                if done == 0 {
                    arrays.move_in(encoder);
                }
                let (mut pass, [x, y, z]) =
                    (encoder.begin_compute_pass(&Default::default()), piece.groups);
                pass.set_pipeline(&pipeline.compiled);
                pass.set_bind_group(0, &bound, &[]);
                pass.dispatch_workgroups(x, y, z);
                drop(pass);
                done += piece.count();
                if done == total {
                    arrays.move_out(encoder);
                }
            });
            tally.expect(piece.count());
            if is_timed {
                gpu.finish()?;
                pace.learn(piece.count() * GROUP_SIZE, cost, start.elapsed());
                meter.advance(launch, piece.count());
                if patience.pauses() {
                    driver.weigh_so_far(&tally)?;
                }
            }
        }
        Ok(tally)
    }
}
