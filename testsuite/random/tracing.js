// Finds the kernels whose results percell doesn't promise to the last bit, by running them with checks.
//
// A generator marks each value that could be out of bounds. The marks become checks here, and are left
// out of the kernel.
'use strict';
const { evaluate } = require('../cases/support/oracle');

/** Marks a value that must be a whole number below 2^53. */
const whole = text => `«${text}»`;
/** Marks a value that f32 must hold. */
const single = text => `‹${text}›`;

const unmarked = text => text.replace(/[«»‹›]/g, '');

const CHECKS = `
  const unpromised = it => { throw Object.assign(new RangeError(it + ' is not promised exact'), { isUnpromised: true }); };
  const whole = it => (Number.isSafeInteger(it) ? it : unpromised(it));
  const single = it => (Math.fround(it) === it ? it : unpromised(it));`;

/** Whether every marked value is in bounds, in every cell of a call. */
function isPromised(marked, call) {
  const traced = marked.replaceAll('«', 'whole(').replaceAll('‹', 'single(').replace(/[»›]/g, ')');
  try {
    evaluate({ ...call, source: `(() => { ${CHECKS} return ${traced}; })()`, double: true });
    return true;
  } catch (error) {
    if (error.isUnpromised) return false;
    throw error;
  }
}

module.exports = { whole, single, unmarked, isPromised };
