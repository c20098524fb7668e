function scale(a, k) {
  return a[this.thread.x] * k;
}
