//! Checks an operation's settings and operands, and finds the form of its result.

use percell_core::data::{MAX_ELEMENTS, Shape};
use percell_core::{Error, ErrorKind, Result};
use percell_signature::{ArrayKind, Descriptor};

use super::operand::{Form, Lines, Operand};
use super::{Combine, Kind, Operation};
use crate::binding::describe;
use crate::{Argument, Device};

fn misuse(message: String) -> Error {
    Error::new(ErrorKind::Argument, message)
}

impl Operation {
    /// What messages call it, and its operands.
    fn names(self) -> (&'static str, &'static [&'static str]) {
        match self.kind {
            Kind::Upload => ("upload", &["array"]),
            Kind::Reduce(_) | Kind::ReduceRows(_) => ("reduce", &["values"]),
            Kind::Scan => ("scan", &["values"]),
            Kind::Sort => ("sort", &["keys"]),
            Kind::Argsort => ("argsort", &["keys"]),
            Kind::Filter => ("filter", &["values", "mask"]),
            Kind::Histogram(_) => ("histogram", &["indices"]),
            Kind::Scatter(..) => ("scatter", &["indices", "values"]),
        }
    }

    /// Checks what can be without the operands.
    pub(crate) fn check(self, count: usize) -> Result<()> {
        let (name, operands) = self.names();
        let is_reduction = matches!(self.kind, Kind::Reduce(_) | Kind::ReduceRows(_));
        let unsuited = [
            (self.exclusive && self.kind != Kind::Scan, "be exclusive"),
            (self.descending && !matches!(self.kind, Kind::Sort | Kind::Argsort), "be descending"),
            (self.by_component && !is_reduction && self.kind != Kind::Scan, "go by component"),
        ];
        if let Some((_, setting)) = unsuited.iter().find(|it| it.0) {
            return Err(misuse(format!("`{name}` can't {setting}")));
        }
        if count != operands.len() {
            let takes = operands.join(" and ");
            return Err(misuse(format!("`{name}` takes {takes}, and is given {count} arrays")));
        }
        Ok(())
    }

    /// Its operands, each on this device and with the lines that it works along.
    pub(super) fn operands<'a>(
        self,
        device: &Device,
        arguments: Vec<Argument<'a>>,
    ) -> Result<Vec<Operand<'a>>> {
        let (name, roles) = self.names();
        let operand = |(mut argument, role): (Argument<'a>, &&str)| {
            let fault = |why: &str| misuse(format!("`{role}` of `{name}` {why}"));
            if let Some(buffer) = argument.buffer() {
                buffer.check_open()?;
                argument = device.resident(argument)?;
            }
            match describe(&argument).map_err(fault)? {
                Descriptor::Array(ty, _) if ty.is_image() => Err(fault("is a picture")
                    .with_help("return the numbers that you need from a kernel")),
                Descriptor::Array(ty, shape) => Ok(Operand::flat(argument, ty, shape)),
                _ if !argument.leaves().is_empty() => Err(fault("holds objects or strings")
                    .with_help("return the numbers that you need from a kernel")),
                _ => Err(fault("is not an array")),
            }
        };
        let mut operands =
            arguments.into_iter().zip(roles).map(operand).collect::<Result<Vec<_>>>()?;
        match (self.kind, &mut operands[..]) {
            (Kind::Filter, [values, mask]) => values.lines = self.paired(values, mask, "mask")?,
            (_, [indices, values]) => values.lines = self.paired(values, indices, "indices")?,
            (Kind::Histogram(_), _) => {}
            (_, operands) => operands[0].lines = self.lines(&operands[0])?,
        }
        Ok(operands)
    }

    /// The lines of the one operand of a reduction, a scan or a sort.
    fn lines(self, operand: &Operand<'_>) -> Result<Lines> {
        let ((name, roles), shape) = (self.names(), operand.shape);
        let fault = |why| misuse(format!("`{}` of `{name}` has shape {shape:?}, {why}", roles[0]));
        let are_vectors = operand.has_vectors();
        if are_vectors && matches!(self.kind, Kind::Sort | Kind::Argsort) {
            return Err(fault("which is vectors, and a key is one number")
                .with_help("return each key from a kernel, and `argsort` those"));
        }
        let has_components = self.by_component || (are_vectors && self.kind == Kind::Scan);
        let rank = shape.len() as u8 - u8::from(has_components);
        if rank == 0 {
            return Err(fault("which is 1 dimension, and going by component takes at least 2"));
        }
        let along = if matches!(self.kind, Kind::Reduce(_)) { rank } else { 1 };
        Ok(Lines { outer: rank - along, along, has_components })
    }

    /// The lines of values that have a number or a vector for each element of another operand.
    fn paired(self, values: &Operand<'_>, other: &Operand<'_>, role: &str) -> Result<Lines> {
        let (ours, theirs) = (values.shape, other.shape);
        let has_components = ours.len() == theirs.len() + 1;
        if !ours.starts_with(&theirs) || ours.len() > theirs.len() + 1 {
            let name = self.names().0;
            let message = format!(
                "`{name}` is given `values` of shape {ours:?} and `{role}` of shape {theirs:?}"
            );
            return Err(misuse(message).with_help(
                "the two shapes must be equal, except that the values may have one more dimension",
            ));
        }
        Ok(Lines { outer: 0, along: theirs.len() as u8, has_components })
    }

    /// The form of its result, unless it is a reduction. That of a filter has a place for every value.
    pub(super) fn form(self, operands: &[Operand<'_>]) -> Result<Form> {
        let values = self.values(operands);
        let kind = match self.kind {
            Kind::Scatter(_, Combine::Sum) => ArrayKind::Plain,
            Kind::Sort | Kind::Filter | Kind::Scatter(..) => values.kind(),
            _ => ArrayKind::Plain,
        };
        let length = match self.kind {
            Kind::Histogram(size) | Kind::Scatter(size, _) => size,
            Kind::Filter => values.length(),
            _ => return Ok(Form { kind, ..values.form(values.shape) }),
        };
        let lengths = [length, values.components()];
        let lengths = &lengths[..1 + usize::from(values.lines.has_components)];
        let shape = Shape::new(lengths).ok_or_else(|| {
            let message =
                format!("a result of shape {lengths:?} has more than {MAX_ELEMENTS} elements");
            Error::new(ErrorKind::Output, message)
        })?;
        Ok(Form { kind, ..values.form(shape) })
    }
}
