//! What a cell keeps beside its variables: its result, its colour, and its count of random draws.

use percell_core::Span;
use percell_core::ir::{Intrinsic, Output};
use percell_signature::{ArrayKind, Extent};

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
    components: [Slot; 4],
    /// How many numbers it returns, once a `return` has said so.
    width: Option<usize>,
}

impl Results {
    pub fn begun(&self) -> bool {
        self.begun
    }

    pub fn may_draw(&self) -> bool {
        self.mentions_color
    }

    pub fn outputs(&self) -> Vec<Output> {
        let floats = |it: &Returned| Output::floats(it.width.unwrap_or(1) as u8);
        let mut outputs: Vec<_> = self.returned.iter().map(floats).collect();
        if self.graphical || (self.mentions_color && self.returned[0].width.is_none()) {
            outputs[0] = Output::Pixel;
        }
        outputs
    }
}

fn shape(width: usize) -> String {
    if width == 1 { "a number".into() } else { format!("an array of {width}") }
}

impl Evaluator<'_, '_> {
    pub fn declare_results(&mut self, mentions_color: bool, mapped: usize) {
        self.graph.span = Span::default();
        let zeros = vec![self.constant(0); 9 + 4 * mapped];
        let slots = self.slots(zeros);
        let ([channels, fours @ ..], &[draws]) = slots.as_chunks() else {
            unreachable!("the slots are fours and one more")
        };
        let name = || "the kernel".into();
        let returned =
            |&components| Returned { function: None, name: name(), components, width: None };
        self.results = Results {
            returned: fours.iter().map(returned).collect(),
            channels: *channels,
            draws,
            mentions_color,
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
                Some([it]) if matches!(self.objects[it.object.0], Object::Closure(..)) => it.object,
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

    /// How many numbers a value is as a result; `None` if it is nothing.
    fn result_width(&mut self, output: usize, value: &Value) -> Flow<Option<usize>> {
        let name = self.results.returned[output].name.clone();
        let mut widths: Vec<_> = value.number.map(|_| 1).into_iter().collect();
        for reference in &value.references {
            widths.push(match self.object(reference.object) {
                Object::Array(_, elements) if (2..=4).contains(&elements.length()) => {
                    elements.length()
                }
                Object::Row { .. } if output == 0 && self.settings.returns_number => 1,
                Object::Row { array, depth } => {
                    let innermost = depth + 1 == self.observer.array(array).rank;
                    let length = Extent::Length(array, depth);
                    innermost.then(|| self.observer.vector_length(length)).flatten().unwrap_or(1)
                }
                object => {
                    let what = match object {
                        Object::Array(_, it) => format!("an array of {}", it.length()),
                        _ => object.description().into(),
                    };
                    let help = "return a number, a boolean, or an array of 2 to 4 numbers";
                    return self.refuse(format!("{name} can't return {what}"), help);
                }
            });
        }
        let mut all = self.results.returned[output].width.iter().chain(&widths);
        if let Some(&first) = all.next()
            && let Some(&other) = all.find(|&&it| it != first)
        {
            let message = format!("{name} returns both {} and {}", shape(first), shape(other));
            return self.refuse(message, "give every result the same shape");
        }
        Ok(widths.first().copied())
    }

    pub fn set_result(&mut self, value: &Value) -> Flow<()> {
        if self.results.graphical { Ok(()) } else { self.set_returned(0, value) }
    }

    /// Keeps what a call gave, if its function is mapped.
    pub fn note_mapped(&mut self, function: ObjectId, value: &Value) -> Flow<()> {
        for output in 1..self.results.returned.len() {
            if self.results.returned[output].function == Some(function) {
                let zero = self.constant(0);
                for slot in self.results.returned[output].components {
                    self.state.set(slot, zero.clone());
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
        let Some(width) = self.result_width(output, value)? else { return Ok(()) };
        self.results.returned[output].width = Some(width);
        self.check_growth(value, None);
        for position in 0..width {
            let component =
                if width == 1 { value.clone() } else { self.element_at(value, position)? };
            let component = self.number_of(&component).map(|it| self.number(it))?;
            self.state.set(self.results.returned[output].components[position], component);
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
    pub fn finish(&mut self, end: Label) -> Flow<()> {
        for (position, output) in self.results.outputs().into_iter().enumerate() {
            let slots = match output {
                Output::Pixel => self.results.channels,
                _ => self.results.returned[position].components,
            };
            for &slot in &slots[..output.components()] {
                let component = self.contents(slot);
                let kind = self
                    .settings
                    .result
                    .filter(|_| output != Output::Pixel)
                    .unwrap_or(ArrayKind::Plain);
                let component = self.stored(kind, &component).and_then(|it| self.number_of(&it))?;
                self.graph.phi(end, vec![component]);
            }
        }
        self.graph.push(Action::Jump(end, 0));
        Ok(())
    }
}
