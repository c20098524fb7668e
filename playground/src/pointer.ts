// The parameter `pointer`.

/** Follows the pointer over the canvas in `stage`. The function that it gives says where that is, in cells. */
export function followPointer(stage: HTMLElement): (size: number[]) => number[] {
  let last: PointerEvent | undefined;
  for (const name of ['pointerdown', 'pointermove', 'pointerup', 'pointerleave'] as const) stage.addEventListener(name, (event) => (last = event));

  return ([width, height]) => {
    if (!last) return [width / 2, height / 2, 0];
    // The picture is centred in the stage, and as large as fits.
    const box = stage.getBoundingClientRect();
    const scale = Math.max(width / box.width, height / box.height);
    const x = width / 2 + (last.clientX - box.left - box.width / 2) * scale;
    const y = height / 2 - (last.clientY - box.top - box.height / 2) * scale;
    return [x, y, last.type === 'pointerleave' ? 0 : last.buttons & 1];
  };
}
