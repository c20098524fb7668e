// Pictures for the parameter `photo`.

/** A camera's picture is scaled down to this, so that a frame stays quick. */
const MAX_SIDE = 1024;

export async function loadPhoto(url: string): Promise<HTMLCanvasElement> {
  const image = Object.assign(new Image(), { src: url });
  await image.decode();
  const scale = Math.min(1, MAX_SIDE / Math.max(image.width, image.height));
  const [width, height] = [image.width, image.height].map((side) => Math.max(1, Math.round(side * scale)));
  const canvas = Object.assign(document.createElement('canvas'), { width, height });
  canvas.getContext('2d')?.drawImage(image, 0, 0, width, height);
  return canvas;
}
