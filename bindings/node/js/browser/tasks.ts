// Gives the event loop a turn, without the 4 ms that nested timers are made to wait.

const waiting: (() => void)[] = [];
let channel: MessageChannel | undefined;

/** How many such tasks there have been. All that runs in one shares a slice of time. */
export let turn = 0;

function takeTurn(): void {
  turn++;
  for (const work of waiting.splice(0)) queueMicrotask(work);
}

function requestTurn(): void {
  // Outside a browser, an open channel would keep the process from ending.
  const { setImmediate } = globalThis as { setImmediate?(work: () => void): void };
  if (setImmediate) return setImmediate(takeTurn);
  if (!channel) (channel = new MessageChannel()).port1.onmessage = takeTurn;
  channel.port2.postMessage(null);
}

/** Calls `work` in a later task, so that the page can draw and take input first. */
export function nextTask(work: () => void): void {
  if (waiting.push(work) === 1) requestTurn();
}
