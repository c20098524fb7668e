/** @internal The method that runs when an instance is called, with a list of the arguments. */
export const CALL = Symbol('call');

/** A base for classes whose instances are functions. */
export class Callable {
  constructor() {
    const self = (...values: unknown[]): unknown => (self as unknown as { [CALL](values: unknown[]): unknown })[CALL](values);
    return Object.setPrototypeOf(self, new.target.prototype) as Callable;
  }
}

// So that an instance has `call`, `apply` and `bind`.
Object.setPrototypeOf(Callable.prototype, Function.prototype);

/** @internal The names of the methods that these classes declare. */
export function methodsOf(...classes: { prototype: object }[]): string[] {
  const members = classes.flatMap((it) => Object.entries(Object.getOwnPropertyDescriptors(it.prototype)));
  return members.filter(([name, { value }]) => typeof value === 'function' && name !== 'constructor').map(([name]) => name);
}

/** @internal Lets each method be taken from the object and called alone. */
export function bind(object: object, methods: string[]): void {
  for (const name of methods) {
    Object.defineProperty(object, name, { value: Reflect.get(object, name).bind(object), writable: true, configurable: true });
  }
}
