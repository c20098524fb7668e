function halve(a) {
  let v = a[this.thread.x], steps = 0;
  while (v > 1) {
    v /= 2;
    steps++;
  }
  return steps;
}
