// Bytes as text that any page or bundler leaves alone, and that compresses almost as well as the bytes do.
//
// Base 64 would hide their repeats from gzip and brotli. Here each common byte is one character, and the others two.

/** Printable ASCII, less what a string literal or a script element treats specially. */
const DIGITS = Array.from({ length: 95 }, (_, at) => 32 + at).filter((it) => !'"\'`\\$<'.includes(String.fromCharCode(it)));
/** The digits below this stand for a byte alone. Each of the other two starts a pair. */
const SINGLES = DIGITS.length - 2;

export interface Embedded {
  text: string;
  /** The 256 bytes, commonest first. */
  order: number[];
  length: number;
}

export function encode(bytes: Uint8Array): Embedded {
  const counts = new Uint32Array(256);
  bytes.forEach((byte) => counts[byte]++);
  const order = [...counts.keys()].sort((a, b) => counts[b] - counts[a]);
  const codes: string[] = [];
  order.forEach((byte, rank) => {
    const rare = rank - SINGLES;
    const digits = rare < 0 ? [rank] : [SINGLES + Math.floor(rare / DIGITS.length), rare % DIGITS.length];
    codes[byte] = String.fromCharCode(...digits.map((it) => DIGITS[it]));
  });
  return { text: Array.from(bytes, (byte) => codes[byte]).join(''), order, length: bytes.length };
}

export function decode({ text, order, length }: Embedded): Uint8Array<ArrayBuffer> {
  const [digitOf, byteOf] = [new Uint8Array(128), Uint8Array.from(order)];
  DIGITS.forEach((character, digit) => (digitOf[character] = digit));
  // The text is never shorter than its bytes, so they can overwrite it.
  const bytes = new TextEncoder().encode(text);
  for (let from = 0, to = 0; to < length; to++) {
    const digit = digitOf[bytes[from++]];
    bytes[to] = byteOf[digit < SINGLES ? digit : SINGLES + (digit - SINGLES) * DIGITS.length + digitOf[bytes[from++]]];
  }
  return bytes.subarray(0, length);
}
