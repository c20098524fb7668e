/** A base for classes whose instances are functions. Calling one calls its `run`. */
export class Callable {
  constructor() {
    const self = (...values: unknown[]): unknown => (self as unknown as { run(...values: unknown[]): unknown }).run(...values);
    return Object.setPrototypeOf(self, new.target.prototype) as Callable;
  }
}

// So that an instance has `call`, `apply` and `bind`.
Object.setPrototypeOf(Callable.prototype, Function.prototype);
