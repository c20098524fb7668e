//! A kernel with its arguments and the right result, as js/describe.js gives them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use percell::{Argument, Array, Device, Kernel, Precision};
use serde::{Deserialize, Serialize};

use crate::node;
use crate::timing::{Timed, best_into, best_of};

/// How far a number may be from JavaScript's: relative, or absolute below 1.
const TOLERANCE: f32 = 2e-3;
/// The share of a chaotic workload's numbers that may be further.
const CHAOTIC_SHARE: f64 = 0.005;

#[derive(Deserialize)]
struct Description {
    source: String,
    output: Vec<usize>,
    constants: BTreeMap<String, f64>,
    chaotic: bool,
    double: bool,
    arguments: Vec<Saved>,
    expected: PathBuf,
}

#[derive(Deserialize, Serialize)]
enum Saved {
    Number(f64),
    Float32Array { file: PathBuf, shape: Vec<usize> },
    Float64Array { file: PathBuf, shape: Vec<usize> },
    Int32Array { file: PathBuf, shape: Vec<usize> },
    Uint8Array { file: PathBuf, shape: Vec<usize> },
}

pub struct Workload {
    description: Description,
    arguments: Vec<Argument<'static>>,
    expected: Vec<f32>,
}

/// Each table's title and workloads.
pub fn tables() -> Result<Vec<(String, Vec<String>)>> {
    node::answer(&mut node::command(&["node", "js/describe.js"]))
}

impl Workload {
    /// Makes a workload's data, by way of files in `folder`.
    pub fn load(name: &str, folder: &Path) -> Result<Self> {
        let description: Description =
            node::answer(node::command(&["node", "js/describe.js", name]).arg(folder))?;
        let argument = |saved: &Saved| -> Result<Argument<'static>> {
            Ok(match saved {
                Saved::Number(number) => (*number).into(),
                Saved::Float32Array { file, shape } => {
                    Array::from_vec(node::read::<f32>(file)?, shape).into()
                }
                Saved::Float64Array { file, shape } => {
                    Array::from_vec(node::read::<f64>(file)?, shape).into()
                }
                Saved::Int32Array { file, shape } => {
                    Array::from_vec(node::read::<i32>(file)?, shape).into()
                }
                Saved::Uint8Array { file, shape } => {
                    Array::from_vec(node::read::<u8>(file)?, shape).into()
                }
            })
        };
        let arguments = description.arguments.iter().map(argument).collect::<Result<_>>()?;
        Ok(Self { expected: node::read(&description.expected)?, description, arguments })
    }

    pub fn output(&self) -> &[usize] {
        &self.description.output
    }

    pub fn is_double(&self) -> bool {
        self.description.double
    }

    /// Where its arguments are, as js/describe.js says it.
    pub fn arguments_as_json(&self) -> Result<String> {
        Ok(serde_json::to_string(&self.description.arguments)?)
    }

    /// How many numbers its result has.
    pub fn numbers(&self) -> usize {
        self.expected.len()
    }

    /// Each argument's numbers.
    pub fn floats(&self) -> Result<Vec<Vec<f32>>> {
        let floats = |saved: &Saved| match saved {
            Saved::Number(number) => Ok(vec![*number as f32]),
            Saved::Float32Array { file, .. } => node::read(file),
            _ => bail!("an argument holds no `f32`s"),
        };
        self.description.arguments.iter().map(floats).collect()
    }

    fn kernel(&self, device: &Device, output: &[usize]) -> percell::Result<Kernel> {
        let precision = if self.is_double() { Precision::Double } else { Precision::Single };
        let builder = device.kernel(&self.description.source).output(output).precision(precision);
        self.description
            .constants
            .iter()
            .fold(builder, |it, (name, &value)| it.constant(name, value))
            .build()
    }

    /// Times whole calls, from arguments in host memory to a new result there.
    pub fn time(&self, device: &Device) -> Result<Timed> {
        let kernel = self.kernel(device, self.output())?;
        if self.is_double() {
            return best_of(|| kernel.run(&self.arguments)?.to_vec_f64());
        }
        best_of(|| kernel.run(&self.arguments)?.into_vec())
    }

    /// Likewise, into a ready buffer.
    pub fn time_into(&self, device: &Device) -> Result<Timed> {
        best_into(self.numbers(), self.call_into(device)?)
    }

    /// A call that fills a ready buffer.
    pub fn call_into(
        &self,
        device: &Device,
    ) -> Result<impl FnMut(&mut [f32]) -> percell::Result<()> + use<'_>> {
        let kernel = self.kernel(device, self.output())?;
        Ok(move |result: &mut [f32]| kernel.run_into(&self.arguments, result))
    }

    /// Compiles it, and computes up to 16 cells along each axis.
    pub fn run_small(&self, device: &Device) -> Result<Vec<f32>> {
        let output: Vec<_> = self.output().iter().map(|&it| it.min(16)).collect();
        Ok(self.kernel(device, &output)?.run(&self.arguments)?.into_vec()?)
    }

    /// Whether a result is plain JavaScript's.
    pub fn accepts(&self, result: &[f32]) -> bool {
        agree(result, &self.expected, if self.description.chaotic { CHAOTIC_SHARE } else { 0.0 })
    }
}

fn agree(found: &[f32], expected: &[f32], share_excused: f64) -> bool {
    let close = |(found, expected): &(&f32, &f32)| {
        (*found - *expected).abs() <= TOLERANCE * expected.abs().max(1.0)
    };
    let wrong = expected.len() - found.iter().zip(expected).filter(close).count();
    found.len() == expected.len() && wrong as f64 <= share_excused * expected.len() as f64
}

#[test]
fn one_wrong_or_missing_number_spoils_a_result() {
    let expected = [0.0, 1000.0];
    assert!(agree(&[0.001, 1001.0], &expected, 0.0));
    for wrong in [&[0.003, 1000.0][..], &[0.0, 1003.0], &[f32::NAN, 1000.0], &[0.0]] {
        assert!(!agree(wrong, &expected, 0.0), "{wrong:?}");
    }
    assert!(agree(&[9.0, 1000.0], &expected, 0.5));
}
