//! A kernel.

use std::cell::RefCell;

use js_sys::Array;
use wasm_bindgen::prelude::*;

use crate::argument::{argument, arguments};
use crate::buffer::{Resident, layout, residents};
use crate::device::Device;
use crate::error::Result;
use crate::job::Job;
use crate::object::{list, nullable, object};
use crate::source::{NamedSource, named_sources};
use crate::typed::Typed;

#[wasm_bindgen]
extern "C" {
    pub type Definition;

    #[wasm_bindgen(method, getter)]
    fn source(this: &Definition) -> String;
    #[wasm_bindgen(method, getter)]
    fn helpers(this: &Definition) -> Vec<NamedSource>;
    #[wasm_bindgen(method, getter)]
    fn natives(this: &Definition) -> Vec<NamedSource>;
    #[wasm_bindgen(method, getter)]
    fn mapped(this: &Definition) -> Vec<String>;
    #[wasm_bindgen(method, getter)]
    fn outer(this: &Definition) -> Vec<String>;
    #[wasm_bindgen(method, getter, js_name = hasScope)]
    fn has_scope(this: &Definition) -> bool;
    #[wasm_bindgen(method, getter, js_name = constantNames)]
    fn constant_names(this: &Definition) -> Vec<String>;
    #[wasm_bindgen(method, getter)]
    fn constants(this: &Definition) -> Array;
    #[wasm_bindgen(method, getter, js_name = isDouble)]
    fn is_double(this: &Definition) -> bool;
    #[wasm_bindgen(method, getter, js_name = isChecked)]
    fn is_checked(this: &Definition) -> bool;
    #[wasm_bindgen(method, getter, js_name = fastMath)]
    fn fast_math(this: &Definition) -> bool;
    #[wasm_bindgen(method, getter, js_name = resultType)]
    fn result_type(this: &Definition) -> Option<String>;
    #[wasm_bindgen(method, getter, js_name = returnsNumber)]
    fn returns_number(this: &Definition) -> bool;
    #[wasm_bindgen(method, getter, js_name = loopLimit)]
    fn loop_limit(this: &Definition) -> f64;
}

#[wasm_bindgen]
pub struct Kernel {
    pub(crate) kernel: RefCell<percell_js::Kernel>,
}

#[wasm_bindgen]
impl Kernel {
    #[wasm_bindgen(constructor)]
    pub fn new(device: &Device, it: &Definition) -> Result<Self> {
        let definition = percell_js::Definition {
            source: it.source(),
            helpers: named_sources(it.helpers()),
            natives: named_sources(it.natives()),
            outer: it.outer(),
            has_scope: it.has_scope(),
            mapped: it.mapped(),
            constants: it.constant_names().into_iter().zip(arguments(&it.constants())?).collect(),
            is_double: it.is_double(),
            is_checked: it.is_checked(),
            fast_math: it.fast_math(),
            result_type: it.result_type(),
            returns_number: it.returns_number(),
            loop_limit: it.loop_limit(),
        };
        Ok(Self { kernel: percell_js::Kernel::new(&device.device, definition)?.into() })
    }

    pub fn parameters(&self) -> Result<JsValue> {
        let parameter = |it: percell::Parameter<'_>| {
            object([("name", it.name.into()), ("isUsed", it.is_used.into())])
        };
        Ok(list(self.kernel.borrow().get()?.parameters().map(parameter)))
    }

    pub fn depths(&self, values: &Array) -> Result<JsValue> {
        let depth = |it: percell::Depth| {
            object([
                ("rank", it.rank.into()),
                ("reachesNumbers", it.reaches_numbers.into()),
                ("several", list(it.several)),
            ])
        };
        let depths = self.kernel.borrow().get()?.depths(arguments(values)?).ok();
        Ok(nullable(depths.map(|all| list(all.into_iter().map(depth)))))
    }

    #[wasm_bindgen(js_name = setConstant)]
    pub fn set_constant(&self, name: &str, value: &JsValue) -> Result<()> {
        let value = argument(value)?;
        Ok(self.kernel.borrow_mut().get_mut()?.set_constant(name, value)?)
    }

    #[wasm_bindgen(js_name = setOutput)]
    pub fn set_output(&self, size: &[f64]) -> Result<()> {
        Ok(self.kernel.borrow_mut().set_output(size)?)
    }

    #[wasm_bindgen(js_name = setSeed)]
    pub fn set_seed(&self, seed: f64) -> Result<()> {
        Ok(self.kernel.borrow_mut().set_seed(seed)?)
    }

    #[wasm_bindgen(js_name = shareRandom)]
    pub fn share_random(&self, other: &Kernel) -> Result<()> {
        Ok(self.kernel.borrow_mut().share_random(&other.kernel.borrow())?)
    }

    pub fn layout(&self, values: &Array) -> Result<JsValue> {
        let it = self.kernel.borrow().get()?.layout(arguments(values)?)?;
        Ok(layout(it.shape(), it.components(), it.is_picture(), it.result_type()))
    }

    /// Fills a `Float32Array`, or else gives a result that needs another type.
    #[wasm_bindgen(js_name = runInto)]
    pub fn run_into(&self, values: &Array, target: &Typed) -> Result<JsValue> {
        let values = arguments(values)?;
        target.with_floats(|floats| {
            let kept = self.kernel.borrow().get()?.run_into_or_keep(values, floats)?;
            if kept.is_none() {
                target.fill(bytemuck::cast_slice(floats));
            }
            Ok(nullable(kept.map(Resident::from)))
        })
    }

    pub fn run(&self, values: &Array) -> Result<JsValue> {
        Ok(residents(self.kernel.borrow().run(arguments(values)?)?))
    }

    pub fn start(&self, values: &Array, fetches: bool) -> Result<Job> {
        Ok(self.kernel.borrow().get()?.start_list(arguments(values)?, fetches).into())
    }

    pub fn code(&self, values: &Array) -> Result<JsValue> {
        Ok(nullable(self.kernel.borrow().get()?.code(arguments(values)?)?))
    }

    pub fn backend(&self) -> Result<String> {
        Ok(self.kernel.borrow().get()?.backend().to_owned())
    }

    #[wasm_bindgen(js_name = fallbackReason)]
    pub fn fallback_reason(&self) -> Result<JsValue> {
        let reason = self.kernel.borrow().get()?.fallback_reason();
        Ok(nullable(reason.as_ref().map(percell::Error::message)))
    }

    #[wasm_bindgen(js_name = takeLines)]
    pub fn take_lines(&self) -> Vec<String> {
        self.kernel.borrow().take_lines()
    }

    /// A kernel that a trap left borrowed is leaked.
    pub fn release(&self) {
        if let Ok(mut kernel) = self.kernel.try_borrow_mut() {
            kernel.release();
        }
    }
}
