//! A WebGL context, its devices and its frames. `bindings/node/js/browser/modules.d.ts` declares them.

use js_sys::Function;
use percell::webgl::{self, Alpha, WebGlDevice};
use percell::{Error, ErrorKind};
use wasm_bindgen::prelude::*;

use crate::buffer::Resident;
use crate::device::Device;
use crate::error::Result;

/// A callback of JavaScript's. Its exception is kept until the context's state has been put back.
struct Callback<'a>(&'a Function, Option<JsValue>);

impl Callback<'_> {
    fn call(&mut self, argument: bool) {
        self.1 = self.0.call1(&JsValue::NULL, &argument.into()).err();
    }

    fn rethrow<T>(self, outcome: percell::Result<T>) -> Result<T> {
        self.1.map_or_else(|| Ok(outcome?), |exception| Err(exception.into()))
    }
}

fn alpha(name: &str) -> Alpha {
    match name {
        "opaque" => Alpha::Opaque,
        "premultiplied" => Alpha::Premultiplied,
        _ => Alpha::Straight,
    }
}

#[wasm_bindgen]
pub struct GlContext(webgl::WebGl);

#[wasm_bindgen]
impl GlContext {
    #[wasm_bindgen(constructor)]
    pub fn new(context: &JsValue, is_shared: bool) -> Result<Self> {
        Ok(Self(webgl::WebGl::new(context, is_shared)?))
    }

    pub fn open(&self, is_auto: bool) -> Result<GlDevice> {
        Ok(GlDevice(if is_auto { WebGlDevice::auto(&self.0) } else { WebGlDevice::open(&self.0) }?))
    }

    #[wasm_bindgen(js_name = isSoftware)]
    pub fn is_software(&self) -> bool {
        self.0.is_software()
    }

    #[wasm_bindgen(js_name = noteLoss)]
    pub fn note_loss(&self) {
        self.0.note_loss();
    }

    pub fn show(&self, picture: &Resident, alpha_name: &str) -> Result<Option<Frame>> {
        Ok(picture.buffer()?.show(&self.0, alpha(alpha_name))?.map(Frame))
    }

    pub fn lend(&self, picture: Option<Resident>, work: &Function) -> Result<()> {
        let mut work = Callback(work, None);
        let outcome = match picture {
            Some(picture) => picture.buffer()?.lend(&self.0, |it| work.call(it)),
            None => self.0.lend(None, |it| work.call(it)),
        };
        work.rethrow(outcome)
    }
}

#[wasm_bindgen]
pub struct GlDevice(WebGlDevice);

#[wasm_bindgen]
impl GlDevice {
    pub fn device(&self) -> Device {
        Device { device: self.0.device.clone() }
    }

    #[wasm_bindgen(js_name = uploadWith)]
    pub fn upload_with(&self, shape: &[usize], fill: &Function) -> Result<Option<Resident>> {
        let mut fill = Callback(fill, None);
        let outcome = self.0.upload_with(shape, || fill.call(true));
        Ok(fill.rethrow(outcome)?.map(Resident::from))
    }
}

#[wasm_bindgen(js_name = autoWithoutGpu)]
pub fn auto_without_gpu(reason: String) -> Result<Device> {
    Ok(Device { device: webgl::auto_without_gpu(Error::new(ErrorKind::Unavailable, reason))? })
}

#[wasm_bindgen]
pub struct Frame(webgl::Frame);

#[wasm_bindgen]
impl Frame {
    pub fn peek(&self) -> Result<bool> {
        Ok(self.0.peek()?)
    }

    pub fn wait(&self) -> Result<()> {
        Ok(self.0.wait()?)
    }
}
