// The workers that share a long run in a cross-origin isolated page. `backend-simd` imports this as `percell:workers`.

import { type Assignment, STOP_FLAG, WORKER } from './worker';

const MAX_WORKERS = 32;
const PAGE_BYTES = 2 ** 16;
const MAX_PAGES = 2 ** 16;
/** A shared memory reserves its greatest size, and a phone has little to reserve. This is 128 MB. */
const MIN_RESERVED_PAGES = 2 ** 11;
/** Workers that take longer than this to start are given up, and those that idle for as long are ended. */
const PATIENCE_MS = 10_000;

let pool: Pool | undefined;
let isRefused = false;

function ask(worker: Worker, message: Assignment | null): Promise<number> {
  return new Promise((resolve, reject) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = (event) => {
      event.preventDefault();
      reject(event);
    };
    worker.postMessage(message);
  });
}

/** Some workers and their memory. One run has them at a time. */
class Pool {
  isLeased = false;
  isRunning = false;
  readonly #memory: WebAssembly.Memory;
  readonly #workers: Worker[] = [];
  readonly #started: Promise<unknown>;
  #idle?: number;

  constructor(private readonly maxPages: number) {
    this.#memory = new WebAssembly.Memory({ initial: 1, maximum: maxPages, shared: true });
    this.#started = this.#start(workerCount());
    this.#started.catch(() => this.#refuse());
  }

  async #start(count: number): Promise<void> {
    const url = URL.createObjectURL(new Blob([WORKER], { type: 'text/javascript' }));
    let timer: number | undefined;
    try {
      while (this.#workers.length < count) this.#workers.push(new Worker(url, { name: 'percell' }));
      const answers = Promise.all(this.#workers.map((it) => ask(it, null)));
      await Promise.race([answers, new Promise((_, reject) => (timer = setTimeout(reject, PATIENCE_MS)))]);
    } finally {
      clearTimeout(timer);
      URL.revokeObjectURL(url);
    }
  }

  /** Whatever stopped these workers, such as a Content-Security-Policy, would stop others. */
  #refuse(): void {
    isRefused = true;
    this.end();
  }

  end(): void {
    clearTimeout(this.#idle);
    this.#workers.forEach((it) => it.terminate());
    if (pool === this) pool = undefined;
  }

  holds(pages: number): boolean {
    return pages <= this.maxPages;
  }

  lease(pages: number): this {
    this.#memory.grow(Math.max(0, pages - this.#memory.buffer.byteLength / PAGE_BYTES));
    clearTimeout(this.#idle);
    this.isLeased = true;
    return this;
  }

  write(address: number, bytes: Uint8Array): void {
    new Uint8Array(this.#memory.buffer).set(bytes, address);
  }

  read(address: number, bytes: Uint8Array): void {
    bytes.set(new Uint8Array(this.#memory.buffer, address, bytes.length));
  }

  async run(general: WebAssembly.Module, interior: WebAssembly.Module | undefined, done: (milliseconds?: number) => void): Promise<void> {
    const [memory, modules] = [this.#memory, interior ? [general, interior] : [general]];
    let milliseconds: number | undefined;
    this.isRunning = true;
    try {
      await this.#started;
      const times = await Promise.all(this.#workers.map((it, index) => ask(it, { memory, modules, index })));
      milliseconds = times.reduce((sum, it) => sum + it);
    } catch {
      this.#refuse();
    }
    this.isRunning = false;
    done(milliseconds);
  }

  /** Workers that are still running stop at their next poll. */
  release(): void {
    Atomics.store(new Uint32Array(this.#memory.buffer), STOP_FLAG, 1);
    this.isLeased = false;
    this.#idle = setTimeout(() => this.end(), PATIENCE_MS);
  }
}

export function workerCount(): number {
  const mayStart = globalThis.crossOriginIsolated && typeof Worker === 'function' && !isRefused;
  return mayStart && !pool?.isLeased && !pool?.isRunning ? Math.min(navigator.hardwareConcurrency || 2, MAX_WORKERS) : 0;
}

export function lease(bytes: number): Pool | undefined {
  const pages = Math.ceil(bytes / PAGE_BYTES);
  if (pool && !pool.holds(pages)) pool.end();
  try {
    return (pool ??= new Pool(Math.min(Math.max(2 * pages, MIN_RESERVED_PAGES), MAX_PAGES))).lease(pages);
  } catch {
    pool?.end();
    return undefined;
  }
}
