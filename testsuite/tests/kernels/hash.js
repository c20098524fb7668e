function hash(width, a) {
  const h = (this.thread.x * 1664525 + 1013904223) >>> 0;
  return a[Math.floor(h / width) % 8];
}
