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

  /** An object with `v`, `w` and `kind`. It may have `opt`, `late` and `pos`. */
  item: { simplest: "({ v: 1, w: 2, kind: 'a' })", narrower: ['record', 'body', 'instance'] },
  record: { simplest: "({ v: 1, w: 2, kind: 'a' })", narrower: ['instance'], isOwn: true },
  /** An item that is an instance of `Base`. */
  body: { simplest: 'new Base(1)', narrower: ['instance'] },
  instance: { simplest: 'new Base(1)', isOwn: true },

  /** Numbers in any container. */
  numbers: { simplest: '[1, 2]', element: 'number', narrower: ['plain', 'list', 'typed'] },
  plain: { simplest: '[1, 2]', element: 'number', narrower: ['list'] },
  list: { simplest: '[1, 2]', element: 'number', isOwn: true },
  typed: { simplest: 'Int32Array.of(1, 2)', element: 'number', isOwn: true },
  items: { simplest: '[]', element: 'item', narrower: ['picks', 'records', 'bodies'] },
  picks: { simplest: '[]', element: 'item', isOwn: true },
  records: { simplest: '[]', element: 'record', isOwn: true },
  bodies: { simplest: '[]', element: 'body' },
  rows: { simplest: '[]', element: 'plain', narrower: ['lists'] },
  lists: { simplest: '[]', element: 'list', isOwn: true },
};

const fits = (sort, wanted) => sort === wanted || (SORTS[wanted].narrower ?? []).includes(sort);

/** The arrays that have `push`. */
const GROWING = ['list', 'picks', 'records', 'lists'];
const TYPED_ARRAYS = ['Int32Array', 'Int32Array', 'Float32Array', 'Uint8Array', 'Int16Array', 'Float64Array'];

module.exports = { SORTS, GROWING, TYPED_ARRAYS, fits };
