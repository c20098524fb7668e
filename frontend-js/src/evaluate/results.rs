//! What a cell keeps beside its variables: its result, its colour, and its count of random draws.

use percell_core::Span;
use percell_core::ir::{Intrinsic, Output};
use percell_signature::{ArrayKind, Cell, Returns};

use super::cells::{Form, Outputs, Place};
use super::{Evaluator, Flow, Object, ObjectId, Slot, Value};
use crate::graph::{Action, Binary, Label, Op, Unary};

#[derive(Default)]
pub struct Results {
    /// The kernel's own, and then each mapped function's.
    returned: Vec<Returned>,
    channels: [Slot; 4],
    draws: Slot,
    /// Whether `this.color` was called, and whether it is written anywhere.
    graphical: bool,
    mentions_color: bool,
    /// Whether the top level is done and the kernel has been called.
    begun: bool,
}

/// What a function returned last.
struct Returned {
    /// The closure, if it is a mapped one.
    function: Option<ObjectId>,
    /// What messages call it.
    name: String,
    slots: Vec<Slot>,
    /// What the `return`s so far have given.
    form: Form,
}

impl Results {
    pub fn begun(&self) -> bool {
        self.begun
    }

    pub fn may_draw(&self) -> bool {
        self.mentions_color
    }

    fn draws_picture(&self) -> bool {
        self.graphical || (self.mentions_color && self.returned[0].form == Form::Nothing)
    }
}

impl Evaluator<'_, '_> {
    pub fn declare_results(&mut self) {
        self.graph.span = Span::default();
        self.findings.forms.resize(1 + self.program.mapped.len(), Form::Nothing);
        let forms = self.findings.forms.clone();
        let initial = |this: &mut Self, form: &Form| match form.is_simple() {
            true => vec![this.constant(0); 4],
            false => vec![this.undefined(); form.width()],
        };
        let mut values = vec![self.constant(0); 5];
        values.extend(forms.iter().flat_map(|it| initial(self, it)));
        let slots = self.slots(values);
        let (&[r, g, b, a, draws], mut rest) = slots.split_first_chunk().expect("there are five");
        let returned = |form: Form| {
            let count = if form.is_simple() { 4 } else { form.width() };
            let slots = rest.split_off(..count).expect("each form has its slots").to_vec();
            Returned { function: None, name: "the kernel".into(), slots, form }
        };
        self.results = Results {
            returned: forms.into_iter().map(returned).collect(),
            channels: [r, g, b, a],
            draws,
            mentions_color: self.program.mentions_color(),
            ..Results::default()
        };
    }

    /// Ends the top level, where the `mapped` names have got their functions. The `kernel`'s own
    /// name stands for the helper that it hides.
    pub fn begin(&mut self, mapped: &[String], kernel: Option<&String>) -> Flow<()> {
        for (position, name) in mapped.iter().enumerate() {
            let hidden = self.shared.get(name.as_str()).filter(|_| Some(name) == kernel).copied();
            let value = hidden.or_else(|| self.find(name)).map(|(slot, _)| self.contents(slot));
            let function = match value.as_ref().map(|it| &it.references[..]) {
                Some([it]) if matches!(self.objects[it.object.0], Object::Closure(_)) => it.object,
                _ => {
                    let message = format!("`{name}` is mapped, but is not one fixed function");
                    return self.refuse(message, "declare it with `function`");
                }
            };
            let returned = &mut self.results.returned[1 + position];
            (returned.function, returned.name) = (Some(function), format!("`{name}`"));
        }
        self.results.begun = true;
        Ok(())
    }

    pub fn set_result(&mut self, value: &Value) -> Flow<()> {
        if self.results.graphical { Ok(()) } else { self.set_returned(0, value) }
    }

    /// Keeps what a call gave, if its function is mapped.
    pub fn note_mapped(&mut self, function: ObjectId, value: &Value) -> Flow<()> {
        for output in 1..self.results.returned.len() {
            if self.results.returned[output].function == Some(function) {
                let nothing = self.undefined();
                for &slot in &self.results.returned[output].slots {
                    self.state.set(slot, nothing.clone());
                }
                self.set_returned(output, value)?;
            }
        }
        Ok(())
    }

    fn set_returned(&mut self, output: usize, value: &Value) -> Flow<()> {
        if output > 0 || !self.results.may_draw() {
            self.check_result(value);
        }
        let Returned { name, form, .. } = &self.results.returned[output];
        let place = Place::Whole(output == 0 && self.settings.returns_number);
        let form = self.form_of(value, place, &form.clone(), &name.clone())?;
        self.results.returned[output].form = form.clone();
        // Any other form gets its slots from the next evaluation.
        let has_slots = form.is_simple() || form == self.findings.forms[output];
        if has_slots && (value.number.is_some() || !value.references.is_empty()) {
            let mut values = Vec::new();
            self.flatten(value, &form, false, &mut values)?;
            for (&slot, value) in self.results.returned[output].slots.iter().zip(values) {
                self.state.set(slot, value);
            }
        }
        Ok(())
    }

    /// `this.color(r, g, b, a = 1)`, or the same with one array.
    pub fn color(&mut self, arguments: &[Value]) -> Flow {
        let mut channels = match arguments {
            [pixel] if !pixel.references.is_empty() => self.spread(pixel)?,
            _ => arguments.to_vec(),
        };
        if channels.len() < 3 {
            return self.refuse(
                "`this.color` needs red, green and blue",
                "pass three or four numbers from 0 to 1",
            );
        }
        let opaque = self.constant(1);
        channels.resize(4, opaque.clone());
        // A pixel from outside a picture is transparent, as its row is one of zeros.
        if !matches!(self.graph[channels[3].tag], Op::Missing(..)) {
            let missing = self.is(&channels[3], super::value::Primitive::Undefined);
            channels[3] = self.choose(missing, &opaque, &channels[3]);
        }

        self.results.graphical = true;
        for (slot, channel) in self.results.channels.into_iter().zip(channels) {
            let level = self.number_of(&channel)?;
            let graph = &mut self.graph;
            let (zero, one) = (graph.number(0), graph.number(1));
            // The tests come in this order so that NaN gives 0.
            let (lit, dim) =
                (graph.binary(Binary::Less, zero, level), graph.binary(Binary::Less, level, one));
            let level = graph.select(dim, level, one);
            let level = graph.select(lit, level, zero);
            let scaled = graph.with(level, Binary::Multiply, 255);
            let byte = graph.unary(Unary::Round, scaled);
            let byte = self.number(byte);
            self.state.set(slot, byte);
        }
        Ok(self.undefined())
    }

    pub fn random(&mut self) -> Flow {
        if !self.results.begun {
            let help = "call it inside the kernel, or pass the number as an argument";
            return self
                .refuse("`Math.random()` at the top level would differ from cell to cell", help);
        }
        let draw = self.contents(self.results.draws);
        let draw = self.number_of(&draw)?;
        let next = self.graph.with(draw, Binary::Add, 1);
        let next = self.number(next);
        self.state.set(self.results.draws, next);
        let number = self.graph.compute(Op::Library(Intrinsic::Random, smallvec::smallvec![draw]));
        Ok(self.number(number))
    }

    /// Ends the cell with a jump to `end`, whose phis are the outputs' components.
    pub fn finish(&mut self, end: Label) -> Flow<(Vec<Output>, Returns)> {
        let (mut all, mut cells) = (Outputs::default(), Vec::new());
        let kind = self.settings.result.unwrap_or(ArrayKind::Plain);
        let is_void = self.findings.are_new;
        for position in 0..self.results.returned.len() {
            let draws = position == 0 && self.results.draws_picture();
            let Returned { form, slots, .. } = &self.results.returned[position];
            let (form, slots) = if draws {
                (Form::Array(4), self.results.channels.to_vec())
            } else {
                (form.clone(), slots.clone())
            };
            if !form.is_simple() && form != self.findings.forms[position] {
                // A void evaluation may have a form wrong.
                if !is_void {
                    self.findings.forms[position] = form;
                }
                self.findings.are_new = true;
                continue;
            }
            let values = Vec::from_iter(slots.into_iter().map(|it| self.contents(it)));
            cells.push(self.cell(
                &form,
                false,
                if draws { ArrayKind::Plain } else { kind },
                &mut &values[..],
                &mut all,
            )?);
            if draws {
                all.outputs[0] = Output::Pixel;
            }
        }
        if let Some(values) = self.probed() {
            all = Outputs::default();
            cells = vec![self.cell(
                &Form::Array(values.len()),
                false,
                ArrayKind::Plain,
                &mut &values[..],
                &mut all,
            )?];
        }
        if cells.iter().all(|it| *it == Cell::Output) {
            cells.clear();
        }
        for node in all.nodes {
            self.graph.phi(end, vec![node]);
        }
        self.graph.push(Action::Jump(end, 0));
        Ok((all.outputs, Returns { cells, formatter: self.formatter() }))
    }

    /// The outputs of a kernel that never ends.
    pub fn endless_outputs(&self) -> (Vec<Output>, Returns) {
        let mut outputs = vec![Output::floats(1); self.results.returned.len()];
        if self.results.draws_picture() {
            outputs[0] = Output::Pixel;
        }
        (outputs, Returns::default())
    }
}
