// The WebAssembly module, with the interface of Node's addon.

import * as glue from 'percell:glue';

import { guard, guardMethods, started } from './browser/instance';
import { nextTask, turn } from './browser/tasks';
import type { Addon } from './native';

[glue.Device, glue.Job, glue.Kernel, glue.Pipeline, glue.Recorder, glue.Resident].forEach(guardMethods);

glue.Job.prototype.ended = function () {
  return new Promise((resolve, reject) => {
    const wake = (): void => nextTask(poll);
    const poll = (): void => {
      try {
        if (this.poll(wake, turn)) resolve();
      } catch (error) {
        reject(error);
      }
    };
    poll();
  });
};

/** A class whose first use starts the module. */
function starting<Class extends new (...values: never[]) => object>(Class: Class): Class {
  return new Proxy(Class, { construct: guard(started((target: Class, values: never[]) => new target(...values))) });
}

export const addon: Addon = {
  Device: starting(glue.Device),
  Kernel: starting(glue.Kernel),
  Recorder: starting(glue.Recorder),
  maxScalarElements: started(glue.maxScalarElements),
  mentions: guard(started(glue.mentions)),
  header: guard(started(glue.header)),
  parameterNames: guard(started(glue.parameterNames)),
  returnedName: guard(started(glue.returnedName)),
  mentionedHelpers: guard(started(glue.mentionedHelpers)),
};
