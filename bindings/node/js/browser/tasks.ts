// Gives the event loop a turn, without the 4 ms that nested timers are made to wait.

const waiting: (() => void)[] = [];
let channel: MessageChannel | undefined;

/** Calls `work` in a later task, so that the page can draw and take input first. */
export function nextTask(work: () => void): void {
  if (!channel) (channel = new MessageChannel()).port1.onmessage = () => waiting.shift()?.();
  waiting.push(work);
  channel.port2.postMessage(null);
}
