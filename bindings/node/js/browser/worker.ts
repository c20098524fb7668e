// The whole of a worker. It is text, since a bundler may make a function's own text depend on its helpers.

/** What a worker is sent for a run. It answers with the milliseconds that it took, and answers `null` at once. */
export interface Assignment {
  /** It holds the run, as `backend-simd/src/jit/web/image.rs` lays one out. */
  memory: WebAssembly.Memory;
  /** The general routine, and the interior's if there is one. */
  modules: WebAssembly.Module[];
  /** Which of the run's frames are this worker's. */
  index: number;
}

/** The word that stops a run unless it is 0. */
export const STOP_FLAG = 1;

// A frame's slots are four words long. The first five say where the first step starts, and where the last does.
export const WORKER = `
onmessageerror = () => { throw new Error('a run did not arrive'); };
onmessage = ({ data }) => {
  if (!data) return postMessage(0);
  const { memory, modules, index } = data, start = performance.now(), words = new Uint32Array(memory.buffer);
  const poll = () => Atomics.load(words, ${STOP_FLAG});
  const routines = modules.map((it) => new WebAssembly.Instance(it, { '': { memory, poll } }).exports.run);
  const [, , count, boxes, distance] = words;
  for (let next; !poll() && (next = Atomics.add(words, 0, 1)) < count; ) {
    const [kind, first, failure, x, y, lastX, lastY, firstZ, endZ] = words.subarray(boxes / 4 + 9 * next);
    const frame = first + index * distance;
    for (let z = firstZ; z < endZ && !poll(); z++) {
      [x, y, z, lastX, lastY].forEach((it, slot) => (words[frame / 4 + 4 * slot] = it));
      routines[kind](frame);
      if (words[(failure + index * distance) / 4]) Atomics.compareExchange(words, ${STOP_FLAG}, 0, frame);
    }
  }
  postMessage(performance.now() - start);
};`;
