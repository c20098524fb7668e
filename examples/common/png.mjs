// Saves a picture, with nothing but Node.

import { writeFileSync } from 'node:fs';
import { deflateSync, gzipSync } from 'node:zlib';

const word = (value) => Buffer.from([value >>> 24, value >>> 16, value >>> 8, value]);

function chunk(type, data) {
  const body = Buffer.concat([Buffer.from(type), data]);
  // A gzip stream ends with the checksum that PNG wants, and Node 18 has no other way to it.
  const checksum = gzipSync(body).subarray(-8).readUInt32LE();
  return Buffer.concat([word(data.length), body, word(checksum)]);
}

/** `pixels` are RGBA bytes, top row first, as `getPixels` gives them. */
export function savePng(file, pixels, width, height) {
  const rows = Array.from({ length: height }, (_, y) => Buffer.from([0, ...pixels.subarray(4 * width * y, 4 * width * (y + 1))]));
  const header = Buffer.concat([word(width), word(height), Buffer.from([8, 6, 0, 0, 0])]);
  const chunks = [chunk('IHDR', header), chunk('IDAT', deflateSync(Buffer.concat(rows))), chunk('IEND', Buffer.alloc(0))];
  writeFileSync(file, Buffer.concat([Buffer.from('\x89PNG\r\n\x1a\n', 'latin1'), ...chunks]));
}
