// Notices that a property is assigned to, even the value that it had.

/** For each object, a mark for each followed property, which every assignment replaces. */
const marks = new WeakMap<object, Map<string, symbol>>();

export function markOf(holder: object | null, name: string): symbol | undefined {
  return holder ? marks.get(holder)?.get(name) : undefined;
}

/** Makes a property an accessor, unless it is one or can't be changed, and gives its present mark. */
export function follow(holder: object | null, name: string): symbol | undefined {
  const property = holder && Object.getOwnPropertyDescriptor(holder, name);
  if (holder && property?.writable && property.configurable) {
    const own = marks.get(holder) ?? new Map<string, symbol>();
    marks.set(holder, own.set(name, Symbol()));
    Object.defineProperty(holder, name, {
      get: () => property.value,
      set(value: unknown) {
        property.value = value;
        own.set(name, Symbol());
      },
    });
  }
  return markOf(holder, name);
}
