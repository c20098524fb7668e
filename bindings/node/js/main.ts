// What `require` gives: the exports, on the `GPU` constructor itself.

import * as percell from './index';

export = Object.assign(percell.GPU, percell);
