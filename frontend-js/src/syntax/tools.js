// The helpers of build tools, for the values that a kernel has. `tools.rs` has the tools' names for them.
/* eslint-disable no-unused-vars */

function first(value) {
  return value;
}

function nothing() {}

function copy(array) {
  return [...array];
}

function without(object, keys) {
  const rest = {};
  for (const key in object) if (!keys.includes(key)) rest[key] = object[key];
  return rest;
}

function property(object, key) {
  return object[key];
}

function assign(target, ...sources) {
  return Object.assign(target, ...sources);
}

function define(object, key, value) {
  return Object.defineProperty(object, key, { value });
}

function spreadArray(to, from) {
  return [...to, ...from];
}

function power(base, exponent) {
  return base ** exponent;
}

function typeOf(value) {
  return typeof value;
}

function isInstance(value, Class) {
  return value instanceof Class;
}

function iterator(array) {
  let at = -1;
  const step = { done: false, get value() { return array[at]; } };
  return { s() {}, n: () => ((step.done = ++at >= array.length), step) };
}

function looseIterator(array) {
  let at = -1;
  const step = { done: false, get value() { return array[at]; } };
  return () => ((step.done = ++at >= array.length), step);
}

function values(array) {
  let at = -1;
  const step = { done: false, get value() { return array[at]; } };
  return { next: () => ((step.done = ++at >= array.length), step) };
}

function createClass(Class, members, statics) {
  members?.forEach((it) => Object.defineProperty(Class.prototype, it.key, it));
  statics?.forEach((it) => Object.defineProperty(Class, it.key, it));
  return Class;
}

function inherit(Class, Parent) {
  Object.setPrototypeOf(Class.prototype, Parent.prototype);
  Object.setPrototypeOf(Class, Parent);
}

function callSuper(self, Class, values = []) {
  return Object.getPrototypeOf(Class).apply(self, values) ?? self;
}

function createSuper(Class) {
  return function (...values) {
    return Object.getPrototypeOf(Class).apply(this, values) ?? this;
  };
}

// Babel's flags: 1 for an instance's property, and 2 for one that is called.
function superProperty(Class, key, self, flags) {
  const found = Object.getPrototypeOf(flags & 1 ? Class.prototype : Class)[key];
  return flags & 2 ? (values) => found.apply(self, values) : found;
}

function prototypeOf(object) {
  return Object.getPrototypeOf(object);
}

function constructed(self, returned) {
  return returned ?? self;
}

// `Function.prototype.bind`, which no tool has to add.
function bind(f, self, ...first) {
  return (...rest) => f.call(self, ...first, ...rest);
}
