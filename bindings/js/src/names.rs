//! The words by which JavaScript names the facade's values.

use percell::{
    ArrayKind, Combine, DeviceKind, Error, ErrorKind, Operation, Reduction, Result, View,
};

type Setting = fn(Operation) -> Operation;

/// What a name stands for in a list of choices.
pub(crate) fn choice<T: Copy>(name: &str, choices: &[(&str, T)]) -> Result<T> {
    choices.iter().find(|it| it.0 == name).map(|it| it.1).ok_or_else(|| {
        let names = Vec::from_iter(choices.iter().map(|it| it.0));
        let (last, others) = names.split_last().expect("there are choices");
        let message = format!("`{name}` is not one of {} and {last}", others.join(", "));
        Error::new(ErrorKind::Argument, message)
    })
}

/// An operation from its words: its name, how it combines values if it does, and each option that is set.
pub fn operation(words: &[String], size: u32) -> Result<Operation> {
    use Reduction::*;
    let reductions = [
        ("sum", Sum),
        ("mean", Mean),
        ("min", Min),
        ("max", Max),
        ("argmin", ArgMin),
        ("argmax", ArgMax),
    ];
    let combinations = [
        ("sum", Combine::Sum),
        ("min", Combine::Min),
        ("max", Combine::Max),
        ("last", Combine::Last),
    ];
    let mut words = words.iter().map(String::as_str);
    let mut next = || words.next().unwrap_or_default();
    let operation = match next() {
        "reduce" => Operation::reduce(choice(next(), &reductions)?),
        "reduceRows" => Operation::reduce_rows(choice(next(), &reductions)?),
        "scatter" => Operation::scatter(size as usize, choice(next(), &combinations)?),
        "histogram" => Operation::histogram(size as usize),
        "scan" => Operation::scan(),
        "sort" => Operation::sort(),
        "argsort" => Operation::argsort(),
        "filter" => Operation::filter(),
        _ => Operation::upload(),
    };
    let options: [(_, Setting); 3] = [
        ("exclusive", Operation::exclusive),
        ("descending", Operation::descending),
        ("byComponent", Operation::by_component),
    ];
    words.try_fold(operation, |operation, word| Ok(choice(word, &options)?(operation)))
}

/// What the elements of a typed array of some kind stand for.
pub fn view(name: Option<&str>, kind: ArrayKind) -> View {
    match name {
        Some("plain") => View::Numbers(ArrayKind::Plain),
        Some("other") => View::Numbers(ArrayKind::Other),
        Some("vectors") => View::Vectors(kind),
        Some("pictures") => View::Image { top_first: true },
        Some("booleans") => View::Booleans,
        Some("coerced") => View::Coerced,
        _ => View::Numbers(kind),
    }
}

/// A report's `kind`.
pub fn device_kind(kind: DeviceKind) -> &'static str {
    match kind {
        DeviceKind::Cpu => "cpu",
        DeviceKind::SoftwareGpu => "software-gpu",
        _ => "gpu",
    }
}

/// An error's `message`. JavaScript puts a word of its own before it.
pub fn message(error: &Error) -> String {
    let shown = error.to_string();
    shown.strip_prefix("error: ").unwrap_or(&shown).to_owned()
}
