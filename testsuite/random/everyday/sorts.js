// The sorts of value that an everyday kernel has.
//
// A kernel may change only what it made itself, so most sorts come twice: as any such value, and as the kernel's own.
'use strict';

/** `narrower` lists the sorts that can stand in for one, and `element` is an array's. */
const SORTS = {
  number: { simplest: '1', narrower: ['index'] },
  /** A small whole number. */
  index: { simplest: '1' },
  flag: { simplest: 'true' },
  tag: { simplest: "'a'" },

  /** An object with `v`, `w` and `kind`. It may have `opt`, `late`, `pos` and an `id` that f32 would round. */
  item: { simplest: "({ v: 1, w: 2, kind: 'a' })", narrower: ['record', 'body', 'instance'] },
  record: { simplest: "({ v: 1, w: 2, kind: 'a' })", narrower: ['instance'], isOwn: true },
  /** An item that is an instance of `Base`. */
  body: { simplest: 'new Base(1)', narrower: ['instance'] },
  instance: { simplest: 'new Base(1)', isOwn: true },
  /** Its `it` and `all` are a record and a list, which others may share. */
  holder: { simplest: "({ v: 1, w: 2, it: { v: 1, w: 2, kind: 'a' }, all: [1, 2] })", isOwn: true },
  /** A function from a number to a number. */
  closure: { simplest: '((n) => n)' },

  /** Numbers in any container. */
  numbers: { simplest: '[1, 2]', element: 'number', narrower: ['plain', 'list', 'typed'] },
  plain: { simplest: '[1, 2]', element: 'number', narrower: ['list'] },
  list: { simplest: '[1, 2]', element: 'number', isOwn: true },
  typed: { simplest: 'Int32Array.of(1, 2)', element: 'number', isOwn: true },
  items: { simplest: '[]', element: 'item', narrower: ['picks', 'records', 'bodies'] },
  picks: { simplest: '[]', element: 'item', isOwn: true },
  records: { simplest: '[]', element: 'record', isOwn: true },
  holders: { simplest: '[]', element: 'holder', isOwn: true },
  bodies: { simplest: '[]', element: 'body' },
  rows: { simplest: '[]', element: 'plain', narrower: ['lists'] },
  lists: { simplest: '[]', element: 'list', isOwn: true },
};

const fits = (sort, wanted) => sort === wanted || (SORTS[wanted].narrower ?? []).includes(sort);

/** The arrays that have `push`. */
const GROWING = ['list', 'picks', 'records', 'lists', 'holders'];
const TYPED_ARRAYS = ['Int32Array', 'Int32Array', 'Float32Array', 'Uint8Array', 'Int16Array', 'Float64Array'];

/** The sorts of a kernel's variables. The fewer there are, the more often its statements meet in one object. */
const THEMES = [
  ['number', 'tag', 'record', 'item', 'instance', 'body', 'holder', 'closure', 'list', 'list', 'plain', 'numbers', 'typed', 'records', 'picks', 'items', 'lists'],
  ['number', 'list', 'list', 'plain', 'numbers', 'typed'],
  ['number', 'number', 'closure', 'record', 'list', 'numbers'],
  ['record', 'records'],
  ['record', 'record', 'records', 'holder', 'holders', 'list'],
  ['list', 'lists'],
  ['item', 'record', 'instance', 'body', 'picks', 'items'],
];

module.exports = { SORTS, THEMES, GROWING, TYPED_ARRAYS, fits };
