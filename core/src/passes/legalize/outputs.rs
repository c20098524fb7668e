//! Writes each output that a backend lacks as an [expansion](crate::expansion).
//!
//! ```text
//! cell -> i32x1 {    =>    cell -> f32x1, f32x1 {
//!   yield %n                 %0: f32 = convert %n
//! }                          %1: f32 = convert (subtract %n, wrap(%0))
//!                            yield %0, %1
//!                          }
//! ```

use crate::backend::Capabilities;
use crate::ir::{Module, Output};
use crate::passes::rewrite::{Identity, Rewriter};

pub fn run(module: Module, target: &Capabilities) -> Module {
    if module.outputs.iter().all(|&it| target.terms(&module, it).is_none()) {
        return module;
    }
    let mut rewriter = Rewriter::new(&module, Identity);
    let old = rewriter.inline(&module.body);
    let (mut b, mut old) = (rewriter.builder, &old[..]);
    let (mut outputs, mut yields) = (Vec::new(), Vec::new());
    for &output in &module.outputs {
        let components = old.split_off(..output.components()).expect("the module is valid");
        let Some(terms) = target.terms(&module, output) else {
            outputs.push(output);
            yields.extend(components);
            continue;
        };
        let expansions: Vec<_> = components.iter().map(|&it| b.expand(it)).collect();
        for term in 0..terms {
            outputs.push(Output::floats(components.len() as u8));
            yields.extend(expansions.iter().map(|it| it[term]));
        }
    }
    b.finish(outputs, yields)
}
