function dot(a, b) {
  let sum = 0;
  for (let i = 0; i < b.length; i++) sum += a[this.thread.y][i] * b[i][this.thread.x];
  return sum;
}
