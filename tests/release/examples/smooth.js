function smooth(values) {
  const x = this.thread.x;
  return (values[x - 1] + 2 * values[x] + values[x + 1]) / 4;
}
