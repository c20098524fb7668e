// The playground: an editor, and the kernel in it running live.

import { Editor } from './editor';
import { element } from './element';
import { editedSource, type Example, EXAMPLES, keepEdit } from './examples';
import { type GPU, type KernelError, open } from './percell';
import { loadPhoto } from './photo';
import { followPointer } from './pointer';
import { type Inputs, Scene } from './scene';

/** How long typing must pause before the kernel is compiled, in milliseconds. */
const TYPING_PAUSE = 350;
/** The time that is shown is the median of this many frames. */
const TIMED_FRAMES = 15;

const [stage, mode, message] = [element('stage'), element<HTMLSelectElement>('mode'), element('message')];
const gpus = new Map<string, GPU>();
const inputs = { time: 0, pointer: followPointer(stage) } as Inputs;

let example = EXAMPLES[0];
let scene: Scene | undefined;
let times: number[] = [];
/** When to compile the editor's text, by `performance.now`. */
let compileAt = 0;
let isPaused = matchMedia('(prefers-reduced-motion: reduce)').matches;

const editor = new Editor(element('editor'), (source) => {
  keepEdit(example, source);
  element('reset').hidden = source === example.source;
  compileAt = performance.now() + TYPING_PAUSE;
});

function say(text: string, error?: KernelError): void {
  Object.assign(message, { textContent: text, hidden: !text, className: error ? 'error' : '' });
  editor.mark(error);
}

function choose(chosen: Example): void {
  [example, compileAt, inputs.time] = [chosen, 0, 0];
  editor.open(editedSource(example));
  element('reset').hidden = editor.source === example.source;
  const buttons = [...element('examples').children];
  buttons.forEach((button, at) => button.setAttribute('aria-pressed', String(EXAMPLES[at] === example)));
  buttons[EXAMPLES.indexOf(example)].scrollIntoView({ block: 'nearest', inline: 'center' });
}

function describe(gpu: GPU, { kernel }: Scene): string {
  const why = kernel.fallbackReason ?? gpu.report?.details['no GPU'];
  return `${kernel.output.join(' × ')} on ${kernel.backend}: ${gpu.report?.device}.${why ? ` Not on a GPU: ${why}.` : ''}`;
}

/** Compiles the editor's text and draws its first frame. If that fails, the last kernel goes on. */
async function compile(): Promise<void> {
  const gpu = gpus.get(mode.value) ?? open(mode.value);
  gpus.set(mode.value, gpu);
  const next = new Scene(gpu, editor.source, example.size);
  try {
    await next.draw(inputs);
  } catch (error) {
    next.destroy();
    throw error;
  }
  scene?.destroy();
  [scene, times] = [next, []];
  stage.replaceChildren(next.kernel.canvas);
  stage.classList.toggle('blocky', next.kernel.output[0] < 300);
  stage.classList.toggle('interactive', next.takes('pointer'));
  element('device').textContent = describe(gpu, next);
  element('code').textContent = next.code();
  const { numbers } = next;
  say(numbers ? `The kernel draws nothing: call this.color(r, g, b). It returns\n${numbers.join(', ')}, …` : '');
}

async function drawFrame(current: Scene): Promise<void> {
  try {
    times = [await current.draw(inputs), ...times.slice(0, TIMED_FRAMES - 1)];
  } catch (error) {
    current.destroy();
    scene = undefined;
    throw error;
  }
  const median = [...times].sort((a, b) => a - b)[(times.length - 1) >> 1];
  element('time').textContent = `${median.toFixed(median < 100 ? 1 : 0)} ms a frame`;
}

async function animate(): Promise<never> {
  for (let before = performance.now(); ; ) {
    const now = await new Promise(requestAnimationFrame);
    // A page that was hidden goes on from where it was.
    if (!isPaused) inputs.time += Math.min(Math.max(now - before, 0) / 1000, 0.25);
    before = now;
    try {
      if (now >= compileAt) {
        compileAt = Infinity;
        await compile();
      } else if (scene && (times.length === 0 || (scene.isAnimated && !isPaused))) {
        await drawFrame(scene);
      }
    } catch (error) {
      say((error as KernelError).message, error as KernelError);
    }
  }
}

async function usePhoto(file: File): Promise<void> {
  const url = URL.createObjectURL(file);
  try {
    inputs.photo = await loadPhoto(url);
    if (scene?.takes('photo')) compileAt = 0;
    else location.hash = 'oil';
  } catch (error) {
    say(`${file.name} is not a picture that this browser can open.`, error as KernelError);
  } finally {
    URL.revokeObjectURL(url);
  }
}

function showTab(showsCode: boolean): void {
  [element('editor').hidden, element('code').hidden] = [showsCode, !showsCode];
  element('kernel-tab').setAttribute('aria-selected', String(!showsCode));
  element('code-tab').setAttribute('aria-selected', String(showsCode));
}

function pause(pauses: boolean): void {
  isPaused = pauses;
  element('pause').textContent = isPaused ? 'Play' : 'Pause';
}

function followLocation(): void {
  choose(EXAMPLES.find((it) => `#${it.name}` === location.hash) ?? EXAMPLES[0]);
}

for (const { name, title } of EXAMPLES) {
  element('examples').append(Object.assign(document.createElement('button'), { textContent: title, onclick: () => (location.hash = name) }));
}
mode.onchange = () => (compileAt = 0);
element('pause').onclick = () => pause(!isPaused);
element('reset').onclick = () => editor.replace(example.source);
element('kernel-tab').onclick = () => showTab(false);
element('code-tab').onclick = () => showTab(true);
element('photo').onchange = ({ target }) => [...((target as HTMLInputElement).files ?? [])].forEach(usePhoto);
addEventListener('hashchange', followLocation);

pause(isPaused);
followLocation();
loadPhoto('chelsea.png').then((photo) => (inputs.photo ??= photo)).then(animate);
