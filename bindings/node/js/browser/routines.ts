// Compiles and enters the routines that `backend-simd` generates. It imports this as `percell:routines`.

type Run = (frame: number) => void;

/** `(module (type (func (param v128))))` */
const USES_VECTORS = Uint8Array.of(0, 0x61, 0x73, 0x6d, 1, 0, 0, 0, 1, 5, 1, 0x60, 1, 0x7b, 0);

/** Whether the routine that is running should return at once. */
let shouldStop: () => boolean;

export function hasSimd(): boolean {
  return WebAssembly.validate(USES_VECTORS);
}

export function compile(bytes: Uint8Array<ArrayBuffer>): WebAssembly.Module | undefined {
  try {
    return new WebAssembly.Module(bytes);
  } catch {
    return undefined;
  }
}

export function instantiate(module: WebAssembly.Module, memory: WebAssembly.Memory): Run | undefined {
  try {
    const run = new WebAssembly.Instance(module, { '': { memory, poll: () => shouldStop() } }).exports.run as Run;
    // The module keeps this in a table, from which Node 18 can't get an exported function back as a callable one.
    return (frame) => run(frame);
  } catch {
    return undefined;
  }
}

export function enter(run: Run, frame: number, poll: () => boolean): void {
  shouldStop = poll;
  run(frame);
}
