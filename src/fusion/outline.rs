//! What a batch's schedule depends on: its programs, its shapes, and which call reads which.

use std::ops::Deref;
use std::sync::Arc;

use percell_core::data::{Element, Shape};
use percell_signature::{Descriptor, InputSource};

use super::batch::{Calls, Deferred};
use crate::argument::Passed;
use crate::binding::{Grid, describe};
use crate::programs::Compiled;
use crate::{Argument, Buffer};

/// A shared value that equals only itself.
pub struct Same<T>(pub Arc<T>);

impl<T> Clone for Same<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> PartialEq for Same<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> Deref for Same<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

#[derive(PartialEq)]
pub struct Outline {
    pub calls: Vec<CallOutline>,
    /// The operands of an operation that could take them a band at a time, as soon as the calls have run.
    pub tail: Vec<Option<Output>>,
}

#[derive(PartialEq)]
pub struct CallOutline {
    pub compiled: Same<Compiled>,
    pub grid: Grid,
    pub inputs: Vec<Input>,
    /// Whether anything besides the batch and its tail has one of its results.
    pub is_held: bool,
}

/// A result of one of the calls.
#[derive(Clone, Copy, PartialEq)]
pub struct Output {
    pub call: usize,
    pub output: usize,
}

/// Two inputs are equal if they have the same elements.
#[derive(Clone, Copy, PartialEq)]
pub struct Input {
    pub origin: Origin,
    pub shape: Shape,
    pub element: Element,
    /// [`InputSource::term`].
    pub term: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    /// An array that has its elements. They are numbered as they first occur.
    Array(usize),
    Pending(Output),
}

impl Input {
    /// The call that computes it, if one of the batch does.
    pub fn producer(&self) -> Option<usize> {
        if let Origin::Pending(output) = self.origin { Some(output.call) } else { None }
    }
}

impl Outline {
    pub fn of(calls: &Calls<'_>, tail: &[&Argument<'_>]) -> Self {
        let all = Vec::from_iter(calls.iter());
        let pending = |argument: &Argument<'_>| {
            let buffer = argument.buffer()?;
            all.iter().enumerate().rev().find_map(|(call, it)| {
                Some(Output { call, output: it.results.iter().position(|it| it.is(buffer))? })
            })
        };
        let mut addresses = Vec::new();
        let mut input = |call: &Deferred<'_>, InputSource { position, term }| {
            let argument = call.kernel.value(&call.arguments, position);
            let Ok(Descriptor::Array(ty, shape)) = describe(argument) else {
                unreachable!("an input is an array")
            };
            let origin = pending(argument).map(Origin::Pending).unwrap_or_else(|| {
                let address = address(argument);
                let known = addresses.iter().position(|&it| it == address);
                addresses.extend(known.is_none().then_some(address));
                Origin::Array(known.unwrap_or(addresses.len() - 1))
            });
            Input { origin, shape, element: term.map_or(ty.element, |_| Element::F32), term }
        };

        let arguments = all.iter().flat_map(|it| &it.arguments).chain(tail.iter().copied());
        let buffers = Vec::from_iter(arguments.flat_map(Argument::buffers));
        // The call itself has one reference to each of its results.
        let is_held = |result: &Buffer| {
            Arc::strong_count(&result.0) > 1 + buffers.iter().filter(|it| it.is(result)).count()
        };
        let call = |call: &&Deferred<'_>| CallOutline {
            compiled: Same(call.prepared.compiled.clone()),
            grid: call.prepared.grid,
            inputs: call
                .prepared
                .compiled
                .signature
                .inputs()
                .iter()
                .map(|&it| input(call, it))
                .collect(),
            is_held: call.results.iter().any(is_held),
        };
        Self {
            calls: all.iter().map(call).collect(),
            tail: tail.iter().map(|it| pending(it)).collect(),
        }
    }

    /// Each input that is a result of a call: its reader, its position there, and itself.
    pub fn readers(&self, call: usize) -> impl Iterator<Item = (usize, usize, &Input)> {
        let inputs = self.calls.iter().enumerate().skip(call + 1).flat_map(|(reader, it)| {
            it.inputs.iter().enumerate().map(move |(position, input)| (reader, position, input))
        });
        inputs.filter(move |it| it.2.producer() == Some(call))
    }

    pub fn feeds_tail(&self, call: usize) -> bool {
        self.tail.iter().flatten().any(|it| it.call == call)
    }

    /// Whether a call's results are stored as they are, and read as they are.
    pub fn is_plain(&self, call: usize) -> bool {
        self.calls[call].compiled.layouts.iter().all(|it| it.terms.is_none())
            && self.readers(call).all(|it| it.2.term.is_none())
    }
}

/// What tells an array from the others that are alive.
fn address(argument: &Argument<'_>) -> usize {
    match (&argument.0, argument.buffer()) {
        (Passed::Host(.., held), _) => held.elements().bytes().as_ptr().addr(),
        (_, buffer) => buffer.map_or(0, |it| Arc::as_ptr(&it.0).addr()),
    }
}
