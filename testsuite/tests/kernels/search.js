function search(a) {
  for (let i = 0; i < a.length; i++) {
    if (a[i] > this.thread.x) return [i, a[i]];
  }
  return [-1, 0];
}
