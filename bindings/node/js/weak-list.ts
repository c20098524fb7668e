/** A list that doesn't keep its members from the collector. */
export class WeakList<Member extends object> {
  readonly #references = new Set<WeakRef<Member>>();
  readonly #referenceTo = new WeakMap<Member, WeakRef<Member>>();
  readonly #collected = new FinalizationRegistry<WeakRef<Member>>((it) => this.#references.delete(it));

  constructor(members: Member[] = []) {
    members.forEach((it) => this.add(it));
    // Otherwise Vue would wrap it in a proxy, through which private fields fail.
    Object.preventExtensions(this);
  }

  get members(): Member[] {
    return [...this.#references].map((it) => it.deref()).filter((it) => it !== undefined);
  }

  add(member: Member): void {
    const reference = new WeakRef(member);
    this.#references.add(reference);
    this.#referenceTo.set(member, reference);
    this.#collected.register(member, reference);
  }

  delete(member: Member): void {
    this.#references.delete(this.#referenceTo.get(member) as WeakRef<Member>);
  }
}
