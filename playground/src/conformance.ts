// Runs the conformance cases on every backend of this device, and writes a report.

import { version } from '../../bindings/node/package.json';
import { element } from './element';
import { type GPU, type KernelError, open } from './percell';

interface Case {
  name: string;
}

/** From cases.js, which the project's own tests use too. */
declare function runCases(gpu: GPU, cases: Case[], onCase: (fault?: string) => Promise<void>): Promise<string[]>;

const MODES = ['cpu', 'webgl', 'webgl2', 'webgpu'];
/** The page gets a turn this often, in milliseconds. */
const TURN = 50;

const report = element<HTMLTextAreaElement>('report');

function write(...lines: string[]): void {
  report.value += lines.map((it) => `${it}\n`).join('');
}

class Card {
  readonly #item = element<HTMLTemplateElement>('backend').content.children[0].cloneNode(true) as HTMLElement;

  constructor(readonly mode: string) {
    this.#part('h3').textContent = mode;
    element('backends').append(this.#item);
  }

  #part<Name extends keyof HTMLElementTagNameMap>(name: Name): HTMLElementTagNameMap[Name] {
    return this.#item.querySelector(name) as HTMLElementTagNameMap[Name];
  }

  describe(status: string, text: string): void {
    [this.#part('output').value, this.#part('p').textContent] = [status, text];
  }

  count(done: number, failed: number, total: number): void {
    this.#part('progress').value = done / total;
    this.#part('output').value = failed > 0 ? `${failed} of ${done} fail` : `${done} of ${total} pass`;
    this.#item.className = failed > 0 ? 'failed' : done === total ? 'passed' : '';
  }
}

/** Gives the number of failures. A backend that the browser lacks has none, and one that fails its self-test says so. */
async function test(card: Card, cases: Case[]): Promise<number> {
  let gpu: GPU;
  try {
    gpu = open(card.mode);
    await gpu.createKernel('() => 0', { output: [1] })();
  } catch (error) {
    const { kind, message } = error as KernelError;
    card.describe(kind === 'Unavailable' ? 'Not available' : 'Fails', message.split('\n')[0]);
    write('', `${card.mode}: doesn't open (${kind})`, `  ${message}`);
    return Number(kind !== 'Unavailable');
  }
  const { backend, device, kind, details } = gpu.report ?? {};
  card.describe('Running', device ?? '');
  write('', `${card.mode}: ${backend} on ${device} (${kind})`, ...Object.entries(details ?? {}).map(([name, value]) => `  ${name}: ${value}`));

  const start = performance.now();
  let [done, failed, lastTurn] = [0, 0, start];
  const failures = await runCases(gpu, cases, async (fault) => {
    card.count(++done, (failed += Number(Boolean(fault))), cases.length);
    if (performance.now() - lastTurn < TURN) return;
    await new Promise((resolve) => setTimeout(resolve));
    lastTurn = performance.now();
  });
  const seconds = ((performance.now() - start) / 1000).toFixed(1);
  write(`  ${done - failed} of ${done} cases pass, in ${seconds} s`, ...failures.map((it) => `  FAILS ${it}`));
  await gpu.destroy();
  return failed;
}

async function main(): Promise<string> {
  // `?only=TEXT` picks the cases that have that in their names.
  const only = new URLSearchParams(location.search).get('only') ?? '';
  const cases = ((await (await fetch('cases.json')).json()) as Case[]).filter((it) => it.name.includes(only));
  if (cases.length === 0) throw new Error(`no case has “${only}” in its name`);
  write(`percell ${version}`, navigator.userAgent, `${navigator.hardwareConcurrency} cores, ${crossOriginIsolated ? '' : 'not '}cross-origin isolated`);
  let failures = 0;
  for (const card of MODES.map((it) => new Card(it))) failures += await test(card, cases);
  if (failures > 0) throw new Error(`${failures} ${failures === 1 ? 'case fails' : 'cases fail'}`);
  return 'Every case passes on the backends that opened.';
}

element('copy').onclick = async () => {
  report.select();
  // A page that isn't secure has no clipboard, which leaves the selection to be copied by hand.
  await navigator.clipboard?.writeText(report.value);
  element('copy').textContent = navigator.clipboard ? 'Copied' : 'Selected: now copy it';
};

main().then(
  (textContent) => Object.assign(element('verdict'), { textContent, className: 'passed' }),
  ({ message }: Error) => Object.assign(element('verdict'), { textContent: `Something is wrong: ${message}.`, className: 'failed' }),
);
