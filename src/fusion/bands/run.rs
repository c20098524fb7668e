//! Runs bands on every thread.

use std::ops::Range;
use std::sync::OnceLock;

use percell_core::Result;
use percell_core::backend::{Array, Backend, Data, Launch, Monitor, Storage, Target};
use percell_core::data::{Element, ElementVec, Elements, Shape};
use percell_core::ir::Scalar;
use percell_core::passes::fuse::Piece;

use super::{Bands, Chain, Link, Stage};
use crate::fusion::batch::{Calls, Consumer};
use crate::launch::{Input, Stored, fill};
use crate::task::Progress;
use crate::{Device, parallel};

/// Each thread has about this many runs of bands to take, so that uneven ones even out.
const PARTS_PER_THREAD: u32 = 8;
/// The bytes in a cache line. A window starts at one, since a vector that straddles two is slow to store.
const LINE: usize = 64;

/// A chain with its arguments. It gives the operation that follows it a band at a time.
pub(crate) struct Stream<'s> {
    chain: &'s Chain,
    height: u32,
    backend: &'s dyn Backend,
    monitor: Option<&'s Monitor>,
    /// For each stage.
    uniforms: Vec<Vec<Scalar>>,
    /// For each stage, those from outside the chain.
    inputs: Vec<Vec<Option<Input<'s>>>>,
}

/// For each stage, what is left to fill of each output that is stored.
type Targets<'t> = Vec<Vec<Target<'t>>>;

impl Bands {
    pub fn run(
        &self,
        device: &Device,
        calls: &mut Calls<'_>,
        progress: Option<&Progress>,
        consumer: &mut Consumer<'_>,
    ) -> Result<()> {
        let lasts = Vec::from_iter(self.units.iter().map(|it| it.last()));
        let mut memories = Vec::from_iter(lasts.iter().map(|&it| calls.get_mut(it).memory.take()));
        let outcome = self.run_into(device, calls, &mut memories, progress, consumer);
        lasts.into_iter().zip(memories).for_each(|(call, it)| calls.get_mut(call).memory = it);
        outcome
    }

    fn run_into(
        &self,
        device: &Device,
        calls: &Calls<'_>,
        memories: &mut [Option<&mut [f32]>],
        progress: Option<&Progress>,
        consumer: &mut Consumer<'_>,
    ) -> Result<()> {
        let (Self { units, chain, height }, backend) = (self, &*device.0.backend);
        let (uniforms, mut inputs) =
            (units.iter().map(|it| it.uniforms(calls)).collect(), Vec::new());
        for (unit, stage) in units.iter().zip(&chain.stages) {
            let outside = |at: usize| {
                stage.links[at].is_none().then(|| unit.input(calls, backend, at)).transpose()
            };
            inputs.push((0..stage.links.len()).map(outside).collect::<Result<_>>()?);
        }
        let monitor = progress.map(|it| it.follow(chain.rows as usize));
        let stream = Stream { chain, height: *height, backend, monitor, uniforms, inputs };
        if chain.is_streamed() {
            return consumer(&stream);
        }

        let mut stored = Vec::new();
        for ((unit, stage), memory) in units.iter().zip(&chain.stages).zip(&*memories) {
            let is_ours = stage.is_stored && memory.is_none();
            stored.push(if is_ours {
                calls[unit.last()].prepared.host_memory(device)?
            } else {
                Stored::new()
            });
        }
        let targets = stored.iter_mut().zip(memories).map(|(stored, memory)| {
            let theirs = memory.as_deref_mut().map(Target::new);
            stored.iter_mut().filter_map(Storage::target).chain(theirs).collect()
        });
        stream.fill(targets.collect())?;
        let mut filled = units.iter().zip(stored).filter(|it| !it.1.is_empty());
        filled.try_for_each(|(unit, stored)| fill(&calls[unit.last()].results, stored))
    }
}

impl Stream<'_> {
    /// Whether it has one of the operation's operands.
    pub fn has(&self, operand: usize) -> bool {
        self.chain.streamed[operand].is_some()
    }

    /// Calls `take` with each band of some rows in turn, and with that band of each operand that it has.
    pub fn rows(
        &self,
        rows: Range<usize>,
        take: &mut impl FnMut(Range<usize>, &[Option<Elements<'_>>]),
    ) -> Result<()> {
        let (mut worker, mut targets) = (Worker::new(self), Vec::new());
        targets.resize_with(self.chain.stages.len(), Vec::new);
        for band in cut(rows.start as u32..rows.end as u32, self.height) {
            worker.compute(&band, &mut targets)?;
            let operands = self.chain.streamed.iter().map(|it| it.map(|it| worker.rows(it, &band)));
            take(band.start as usize..band.end as usize, &Vec::from_iter(operands));
        }
        Ok(())
    }

    fn fill(&self, mut targets: Targets<'_>) -> Result<()> {
        let (chain, wanted) = (self.chain, PARTS_PER_THREAD * parallel::threads() as u32);
        let parts = cut(0..chain.rows, chain.rows.div_ceil(wanted).next_multiple_of(self.height));
        let parts = parts.map(|rows| {
            let own = chain
                .stages
                .iter()
                .zip(&mut targets)
                .map(|(it, rest)| split_off(it, rest, &chain.share(it, &rows)));
            (own.collect::<Targets<'_>>(), rows)
        });
        let failure = OnceLock::new();
        parallel::share(parts, |parts| {
            let mut worker = Worker::new(self);
            for (mut targets, rows) in parts.take_while(|_| failure.get().is_none()) {
                let outcome =
                    cut(rows, self.height).try_for_each(|band| worker.compute(&band, &mut targets));
                outcome.err().map(|it| failure.set(it));
            }
        });
        failure.into_inner().map_or(Ok(()), Err)
    }
}

fn cut(rows: Range<u32>, height: u32) -> impl ExactSizeIterator<Item = Range<u32>> {
    rows.clone().step_by(height as usize).map(move |it| it..rows.end.min(it.saturating_add(height)))
}

/// Takes as many rows off the front of each of a stage's targets.
fn split_off<'t>(stage: &Stage, targets: &mut [Target<'t>], rows: &Range<u32>) -> Vec<Target<'t>> {
    let pairs = targets.iter_mut().zip(stage.windowed.outputs());
    pairs
        .map(|(target, &it)| target.split_off(rows.len() * stage.windowed.row_length(it)))
        .collect()
}

/// How many elements come before the first that starts a cache line.
fn before_line(elements: Elements<'_>) -> usize {
    elements.bytes().as_ptr().addr().wrapping_neg() % LINE / elements.element().size()
}

fn aligned_target(scratch: &mut ElementVec) -> Target<'_> {
    let skipped = before_line(scratch.elements());
    scratch.target().split_at(skipped).1
}

/// One thread's scratch memory.
struct Worker<'w> {
    stream: &'w Stream<'w>,
    /// For each stage that has yet to be read, its first row and its outputs from there on.
    windows: Vec<(u32, Vec<ElementVec>)>,
    /// The most recently used is last.
    spare: Vec<ElementVec>,
}

impl<'w> Worker<'w> {
    fn new(stream: &'w Stream<'w>) -> Self {
        Self {
            stream,
            windows: vec![(0, Vec::new()); stream.chain.stages.len()],
            spare: Vec::new(),
        }
    }

    /// Runs every stage for a band, and takes what it fills off the front of the targets.
    fn compute(&mut self, band: &Range<u32>, targets: &mut Targets<'_>) -> Result<()> {
        let chain = self.stream.chain;
        self.release(chain.stages.len());
        for (at, (stage, rows)) in chain.stages.iter().zip(chain.needs(band)).enumerate() {
            let share = chain.share(stage, band);
            let mut stored = split_off(stage, &mut targets[at], &share);
            if stage.last_reader.is_none() {
                self.launch(at, &rows, &mut stored)?;
            } else {
                let outputs = stage.windowed.outputs().iter();
                let window = outputs.map(|&it| {
                    self.scratch(it.element(), rows.len() * stage.windowed.row_length(it))
                });
                let mut window = window.collect::<Result<Vec<_>>>()?;
                self.launch(at, &rows, &mut Vec::from_iter(window.iter_mut().map(aligned_target)))?;
                self.windows[at] = (rows.start, window);
                for (output, target) in stored.iter_mut().enumerate().filter(|_| !share.is_empty())
                {
                    target
                        .bytes()
                        .copy_from_slice(self.rows(Link { stage: at, output }, &share).bytes());
                }
            }
            self.release(at);
        }
        self.stream.monitor.inspect(|it| it.advance(band.len()));
        Ok(())
    }

    /// Memory for at least so many elements. What was used last is the likeliest to be in the cache.
    fn scratch(&mut self, element: Element, count: usize) -> Result<ElementVec> {
        let count = count + LINE / element.size();
        let suits =
            |it: Elements<'_>| it.element() == element && (count..=2 * count).contains(&it.count());
        match self.spare.iter().rposition(|it| suits(it.elements())) {
            Some(at) => Ok(self.spare.remove(at)),
            // The first band has no rows above it, so later ones need a few more.
            None => ElementVec::zeros(element, count + count / 2),
        }
    }

    /// Frees the windows that a stage is the last to read.
    fn release(&mut self, reader: usize) {
        for (stage, window) in self.stream.chain.stages.iter().zip(&mut self.windows) {
            if stage.last_reader == Some(reader) {
                self.spare.append(&mut window.1);
            }
        }
    }

    /// Some rows of a stage's window.
    fn rows(&self, Link { stage, output }: Link, rows: &Range<u32>) -> Elements<'_> {
        let ((first, window), windowed) =
            (&self.windows[stage], &self.stream.chain.stages[stage].windowed);
        let (elements, length) =
            (window[output].elements(), windowed.row_length(windowed.outputs()[output]));
        let at = |row: u32| before_line(elements) + (row - first) as usize * length;
        elements.slice(at(rows.start)..at(rows.end))
    }

    fn launch(&self, at: usize, rows: &Range<u32>, targets: &mut [Target<'_>]) -> Result<()> {
        let (stream, stage) = (self.stream, &self.stream.chain.stages[at]);
        let (windows, grid) = (&stage.windowed.windows, stage.windowed.grid);
        for piece in windows.pieces(rows) {
            let inputs =
                Vec::from_iter((0..stage.links.len()).map(|input| self.input(at, input, &piece)));
            let uniforms =
                Vec::from_iter(stream.uniforms[at].iter().copied().chain(windows.uniforms(&piece)));
            let mut launch = Launch::new(grid.size, &uniforms, &inputs);
            launch.size[grid.axes - 1] = piece.rows.len() as u32;
            (launch.monitor, launch.is_auxiliary, launch.is_solo) = (stream.monitor, true, true);
            let program = stage.windowed.program(stream.backend, piece.is_edge())?;
            program.run_into(&launch, &mut split_off(stage, targets, &piece.rows))?;
        }
        Ok(())
    }

    /// What a piece is given for one of its stage's inputs.
    fn input(&self, at: usize, input: usize, piece: &Piece) -> Array<'_> {
        let stage = &self.stream.chain.stages[at];
        let (shape, whole) = (
            stage.windowed.shapes[input],
            self.stream.inputs[at][input].as_ref().map(Input::array),
        );
        let Some(rows) = stage.windowed.windows.window(piece, input) else {
            return whole.expect("a stage reads only windows of another");
        };
        let elements = match (stage.links[input], whole.map(|it| it.data)) {
            (Some(link), _) => self.rows(link, &rows),
            (_, Some(Data::Host(elements))) => {
                let row = shape.elements() / shape[0];
                elements.slice(rows.start as usize * row..rows.end as usize * row)
            }
            _ => unreachable!("a CPU's arrays are on the host"),
        };
        let lengths = smallvec::SmallVec::<[_; 4]>::from_iter(
            [rows.len()].into_iter().chain(shape[1..].iter().copied()),
        );
        Array::new(Shape::new(&lengths).expect("it is a part of a shape"), Data::Host(elements))
    }
}
