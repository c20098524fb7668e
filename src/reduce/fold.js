// One step of a reduction: makes each row of `values` sixteen times shorter.
//
// Cell x combines elements x, x + width, x + 2 width... of its row in a balanced tree. So
// neighbouring cells read neighbouring elements, and the tree depends on the row's length alone.

// Larger than any index or distance.
const NOWHERE = 2 ** 31;

const pair = (combine, at) => combine(at(0), at(1));
const four = (combine, at) => pair(combine, (i) => pair(combine, (j) => at(2 * i + j)));
const sixteen = (combine, at) => four(combine, (i) => four(combine, (j) => at(4 * i + j)));

const pick = (array, rank, [i, j, k]) =>
  rank === 0 ? array : rank === 1 ? array[i] : rank === 2 ? array[j][i] : array[k][j][i];

export default function fold(values, near, sought = 0, base = 0, shift = 0) {
  // In the last step each row becomes one cell, and the grid loses an axis.
  const { adds, maximises, seeks, rank, soughtRank, isLast, double, isNear } = this.constants;
  const { x, y, z } = this.thread;
  const place = isLast ? [x, y, z] : [y, z, 0];
  const row = pick(values, rank - 1, place);
  const ofThisRow = (answers) => (soughtRank > 0 ? pick(answers, soughtRank, place) : answers[0]);

  // Integers that round to the same extreme are told apart by their distances from it.
  const distance = (v, from) => (Math.fround(v) === from ? ((v | 0) - (from | 0)) | 0 : maximises ? -NOWHERE : NOWHERE);
  const element = (i) => (double ? row[i] : Math.fround(isNear ? distance(row[i], ofThisRow(near)) : row[i]));

  // An element's index if it is the one sought for its row, or for the whole array.
  const seek = (i) => {
    const { x: width, y: height } = this.output;
    const rowsBefore = soughtRank > 0 ? 0 : isLast ? (z * height + y) * width + x : z * height + y;
    const index = (rowsBefore * row.length + i - base) >> shift;
    const value = element(i);
    return value === ofThisRow(sought) || isNaN(value) ? index : NOWHERE;
  };

  const term = seeks ? seek : element;
  const first = isLast ? 0 : x;
  const filler = adds ? 0 : term(first);
  const combine = adds ? (a, b) => a + b : maximises ? Math.max : Math.min;
  return sixteen(combine, (k) => {
    const i = isLast ? k : first + k * this.output.x;
    return i < row.length ? term(i) : filler;
  });
}
