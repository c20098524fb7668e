// One step of a reduction: makes each row of `values` sixteen times shorter.
//
// Cell x combines elements x, x + width, x + 2 width... of its row in a balanced tree. So
// neighbouring cells read neighbouring elements, and the tree depends on the row's length alone.

const pair = (combine, at) => combine(at(0), at(1));
const four = (combine, at) => pair(combine, (i) => pair(combine, (j) => at(2 * i + j)));
const sixteen = (combine, at) => four(combine, (i) => four(combine, (j) => at(4 * i + j)));

const pick = (array, rank, [i, j, k]) =>
  rank === 0 ? array : rank === 1 ? array[i] : rank === 2 ? array[j][i] : array[k][j][i];

// `count` is how many elements the index of the one that is `sought` is among.
export default function fold(values, sought = 0, count = 0) {
  // In the last step each row becomes one cell, and the grid loses an axis.
  const { adds, maximises, seeks, rank, soughtRank, isLast } = this.constants;
  const { x, y, z } = this.thread;
  const place = isLast ? [x, y, z] : [y, z, 0];
  const row = pick(values, rank - 1, place);

  // An element's index if it is the one sought for its row, or for the whole array.
  const seek = (i) => {
    const { x: width, y: height } = this.output;
    const rowsBefore = soughtRank > 0 ? 0 : isLast ? (z * height + y) * width + x : z * height + y;
    const index = Math.min((rowsBefore * row.length + i) & 0x7fffffff, count);
    return row[i] === (soughtRank > 0 ? pick(sought, soughtRank, place) : sought[0]) || isNaN(row[i]) ? index : count;
  };

  const term = seeks ? seek : (i) => row[i];
  const first = isLast ? 0 : x;
  const filler = adds ? 0 : term(first);
  const combine = adds ? (a, b) => a + b : maximises ? Math.max : Math.min;
  return sixteen(combine, (k) => {
    const i = isLast ? k : first + k * this.output.x;
    return i < row.length ? term(i) : filler;
  });
}
