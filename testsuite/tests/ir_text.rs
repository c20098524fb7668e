//! The IR's text holds all of each case's module, as the front end makes it and as it is prepared.

use std::cell::RefCell;
use std::rc::Rc;

use percell::Device;
use percell_backend_cpu::Cpu;
use percell_core::SourceFile;
use percell_core::backend::{Backend, Capabilities};
use percell_core::ir::{Module, parse, validate};
use percell_core::passes::{Options, PassObserver, prepare, set_observer};
use percell_testsuite::{assert_all, cases};

/// Keeps the front end's module.
#[derive(Default)]
struct Input(RefCell<Option<Module>>);

impl PassObserver for Input {
    fn after(&self, pass: &'static str, module: &Module) {
        if pass == "input" {
            self.0.replace(Some(module.clone()));
        }
    }
}

fn reparsed(module: &Module) -> Result<Module, String> {
    let file = SourceFile::new("printed.ir", module.to_string());
    let parsed = parse(&file).map_err(|it| it.to_string())?;
    validate(&parsed).map_err(|it| it.located(&file).to_string())?;
    (parsed.to_string() == file.text()).then_some(parsed).ok_or("it prints differently".into())
}

#[test]
fn every_module_round_trips() {
    let (device, input) = (Device::open("cpu").unwrap(), Rc::new(Input::default()));
    let targets =
        [Cpu::default().capabilities(), Capabilities::shader(), Capabilities::floats_only()];
    set_observer(Some(input.clone()));
    assert_all(cases().iter().filter(|it| !it.is_refused()), |case| {
        case.kernel(&device).build().and_then(|it| it.check(&case.arguments)).unwrap();
        let module = input.0.take().unwrap();
        let parsed = reparsed(&module)?;
        for target in &targets {
            // Passes act on promises and limits, so a text that lost one would be prepared differently.
            let [ours, theirs] = [&module, &parsed]
                .map(|it| prepare(it.clone(), target, Options::default()).map_err(|it| it.kind()));
            if ours.as_ref().map(Module::to_string) != theirs.as_ref().map(Module::to_string) {
                return Err(format!("its text is prepared differently for {target:?}"));
            }
            ours.iter().try_for_each(|it| reparsed(it).map(drop))?;
        }
        Ok(())
    });
}
