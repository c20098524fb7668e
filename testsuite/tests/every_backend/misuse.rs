//! Mistakes with devices and shapes.

use percell::{Array, Device, ErrorKind, Reduction};

use crate::{refused, run};

const COPY: &str = "function (a) { return a[this.thread.x]; }";

on_every_backend! {
    fn kernels_and_buffers_outlive_a_dropped_device(device) {
        let own = Device::open(&device.report().backend).unwrap();
        let (kernel, buffer) = (own.kernel(COPY).build().unwrap(), own.upload(&[1.0f32, 2.0]).unwrap());
        drop(own);
        assert_eq!(kernel.run((&buffer,)).unwrap().to_vec().unwrap(), [1.0, 2.0]);
    }

    fn a_closed_device_is_named(device) {
        let own = Device::open(&device.report().backend).unwrap();
        let kernel = own.kernel(COPY).build().unwrap();
        let buffer = kernel.run((&[1, 2],)).unwrap();
        let pipeline = own.pipeline().build([]).unwrap();
        own.close();
        let closed = |result| refused(result, ErrorKind::DeviceLost, "device was closed");
        closed(kernel.run((&[1],)).map(drop));
        closed(kernel.start((&[1],)).wait().map(drop));
        closed(pipeline.run(()).map(drop));
        closed(own.kernel(COPY).build().map(drop));
        closed(own.upload(&[1]).map(drop));
        closed(buffer.reduce(Reduction::Sum).map(drop));
        closed(device.kernel(COPY).build().unwrap().run((&buffer,)).map(drop));
        closed(buffer.into_vec().map(drop));
        assert_eq!(run(device, COPY, 1, (&[3],)), [3.0]);
    }

    fn a_wrong_shape_is_named(device) {
        refused(device.upload(Array::new(&[1, 2, 3], [2, 2])), ErrorKind::Argument, "needs 4");
        refused(device.upload(7), ErrorKind::Argument, "not an array");
        let buffer = device.upload(&[1.0f32, 2.0]).unwrap();
        refused(buffer.read_into(&mut [0.0; 3]), ErrorKind::Output, "shape [2] doesn't fit a slice of length 3");
        refused(buffer.to_pixels(), ErrorKind::Output, "not a picture");
        let deeper = device.kernel("a => a[0][0]").build().unwrap();
        refused(deeper.run((&buffer,)), ErrorKind::Kernel, "a number is used as an array");
    }

    fn a_picture_needs_two_axes(device) {
        let line = device.kernel("function () { this.color(1, 0, 0); }").output([4]).build().unwrap();
        refused(line.run(()), ErrorKind::Output, "`this.color` draws a picture");
    }

    fn a_pipeline_keeps_to_one_device(device) {
        let other = Device::open("cpu").unwrap();
        let theirs = other.upload(&[1]).unwrap();
        let mixes = |result| refused(result, ErrorKind::Argument, "can't mix devices");

        let mut plan = device.pipeline();
        let a = plan.parameter();
        plan.call(&other.kernel(COPY).build().unwrap(), [a]);
        mixes(plan.build([a]).map(drop));

        let mut plan = device.pipeline();
        let a = plan.value(&theirs);
        mixes(plan.build([a]).map(drop));

        let mut plan = device.pipeline();
        let a = plan.parameter();
        mixes(plan.build([a]).unwrap().run((&theirs,)).map(drop));
    }
}
