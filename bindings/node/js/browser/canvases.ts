// Makes canvases, in a page or in a worker.

/** In a worker it is an `OffscreenCanvas`, which has all that percell uses. */
export function newCanvas(): HTMLCanvasElement {
  return typeof document === 'undefined' ? (new OffscreenCanvas(300, 150) as unknown as HTMLCanvasElement) : document.createElement('canvas');
}
