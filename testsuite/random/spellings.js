// Prints carelessly written kernels, one a line, with what JavaScript makes of each.
//
// They have no parentheses but by chance, lines that break anywhere, few semicolons, and slips of the
// hand. Many aren't JavaScript at all. A few tokens are enough to be misread, so none needs shrinking.
//
//     spellings.js FIRST_SEED COUNT
'use strict';
const { once } = require('node:events');
const vm = require('node:vm');
const { Choices } = require('./choices');

const CELLS = 3;
const BEFORE = 'let p = this.thread.x + 2, q = 5, t = [7, 11, 13], o = { v: 17, g(n) { return n + 19; } }, f = n => n * 3;';
const AFTER = ';return [p, q, t[0] + t[1] * 23 + t[2] * 29, o.v];';

/** Each sort's forms. A word in capitals is a sort, and a form that is listed twice is likelier. */
const GRAMMAR = {
  STATEMENT: [
    'PLACE ASSIGN VALUE END', 'PLACE ASSIGN VALUE END', 'PLACE ASSIGN VALUE END', 'VALUE END', 'VALUE END', 'PLACE STEP END', 'STEP PLACE END',
    '{ STATEMENT STATEMENT }', '{ DECLARATION STATEMENT }', '{ STATEMENT DECLARATION STATEMENT }', '{ }', ';', 'JUMP END',
    'if ( VALUE ) STATEMENT', 'if ( VALUE ) STATEMENT else STATEMENT', 'NAME : STATEMENT', 'l : LOOP', 'LOOP',
    'switch ( VALUE ) { case VALUE : STATEMENT default : STATEMENT case 3 : STATEMENT }', 'PATTERN = ARRAY END', '( { v : PLACE } = o ) END',
    't = ARRAY END', 'o = OBJECT END', 'f = CALLEE END', 'ARRAY . forEach ( CALLEE ) END', '( { NAME : PLACE = VALUE } = OBJECT ) END',
  ],
  LOOP: [
    'for ( KEYWORD i = 0 ; i < 2 ; i ++ ) STATEMENT', 'for ( KEYWORD BINDING of ARRAY ) STATEMENT', 'for ( PLACE of ARRAY ) STATEMENT',
    'while ( q -- > 3 ) STATEMENT', 'do STATEMENT while ( q -- > 3 ) END', 'for ( VALUE ; q -- > 3 ; VALUE ) STATEMENT',
  ],
  DECLARATION: [
    'KEYWORD BINDING = VALUE END', 'KEYWORD NAME = VALUE , NAME END', 'KEYWORD NAME = VALUE END q = NAME END', 'KEYWORD f = FUNCTION END',
    'KEYWORD [ NAME , NAME = VALUE ] = ARRAY END', 'KEYWORD { v : NAME , NAME = VALUE } = OBJECT END', 'function f ( PARAMETERS ) BODY',
  ],
  JUMP: ['return [ VALUE , p , q , 0 ]', 'return', 'break', 'continue', 'break l', 'continue l'],
  VALUE: ['OPERAND', 'OPERAND', 'OPERAND INFIX VALUE', 'OPERAND INFIX VALUE', 'OPERAND INFIX VALUE', 'VALUE ? VALUE : VALUE', 'PLACE ASSIGN VALUE'],
  OPERAND: [
    'NUMBER', 'NUMBER', 'PLACE', 'PLACE', 'PLACE', 'PREFIX OPERAND', 'PREFIX OPERAND', 'STEP PLACE', 'PLACE STEP', '( VALUE )',
    'CALLEE ( VALUE )', 'CALLEE ( ... ARRAY )', 'ARRAY [ 1 ]', 'ARRAY . length', 'OBJECT . v', 'this . thread . x', 'NAME',
    'ARRAY . reduce ( CALLEE )', 'ARRAY . reduce ( CALLEE , VALUE )', 'CALLEE ( VALUE , VALUE )', '( ARRAY === t )', 'f . call ( o , VALUE )',
  ],
  PLACE: ['p', 'p', 'p', 'q', 'q', 'q', 't [ 1 ]', 'o . v', '( p )', 'ARRAY [ ( VALUE ) & 1 ]', 'OBJECT . v'],
  PATTERN: ['[ PLACE , PLACE ]', '[ , PLACE = VALUE ]', '[ PLACE , ... t ]', '[ , , , PLACE = VALUE ]'],
  CALLEE: ['f', 'f', 'o . g', 'Math.max', 'Math.imul', 'Number', '( VALUE ? CALLEE : CALLEE )', '( FUNCTION )', 'FUNCTION', '( 0 , f )'],
  FUNCTION: ['NAME => VALUE', '( PARAMETERS ) => VALUE', '( PARAMETERS ) => BODY', 'function ( PARAMETERS ) BODY', 'function NAME ( PARAMETERS ) BODY'],
  PARAMETERS: ['NAME', 'NAME , NAME = VALUE', '... NAME', '', 'NAME ,'],
  BODY: ['{ return VALUE END }', '{ STATEMENT return VALUE END }', '{ DECLARATION return VALUE END }'],
  ARRAY: [
    't', 't', 't', '[ VALUE , VALUE , 3 ]', '[ ... t , ]', 'new Int8Array ( ARRAY )', 'ARRAY . map ( CALLEE )', 'new Array ( 3 ) . fill ( VALUE )',
    'ARRAY . fill ( VALUE , NUMBER )', 'ARRAY . slice ( )', 'Array . from ( ARRAY , CALLEE )', '( VALUE ? ARRAY : ARRAY )', '( t = ARRAY )',
  ],
  OBJECT: ['o', 'o', '( VALUE ? OBJECT : OBJECT )', '{ v : VALUE }', '{ NAME , v : VALUE , }', '{ ... o , NAME : VALUE }', '{ v : 1 , NAME ( ) BODY }'],
  BINDING: ['NAME', 'p', 'q'],
  NAME: 'p p q q n n of get set async static let yield await using from as target eval arguments in1 do_ é $ __proto__ undefined enum public valueOf'.split(' '),
  NUMBER: '0 1 2 3 4 6 1. .5 1.5 1e1 2E-1 0x1f 0B11 0o7 1_0 true null'.split(' '),
  INFIX: '+ + - - * * / / % ** << >> >>> & | ^ < > <= >= == != === !== && || ?? ,'.split(' '),
  PREFIX: '- - + ! ~ void'.split(' '),
  ASSIGN: '= = = += -= *= /= %= **= <<= >>= &= |= ^= &&= ||= ??='.split(' '),
  STEP: ['++', '--'],
  KEYWORD: ['let', 'const', 'var'],
  END: [';', '\n', '\n'],
};
const TOKENS = [...new Set(Object.values(GRAMMAR).flat().flatMap(it => it.split(' ')))];
const GAPS = ['', '', '', '\n', '\n', '\n', '\n', '\r', '\u2028', '\t', '\v', '\u00a0', '/**/', '/*\n*/', '/* */\n', '\n/**/', ' //\n', '\n// \u2029', '\n\n'];

class Speller extends Choices {
  /** The tokens of a sort. Deep down it takes the shortest of several forms, so that it ends. */
  tokens(sort, depth = 0) {
    if (!Object.hasOwn(GRAMMAR, sort)) return sort ? [sort] : [];
    const forms = Array.from({ length: Math.max(1, 2 * (depth - 2)) }, () => this.pick(...GRAMMAR[sort]).split(' '));
    return forms.reduce((a, b) => (b.length < a.length ? b : a)).flatMap(it => this.tokens(it, depth + 1));
  }

  slip(tokens) {
    const at = this.below(tokens.length);
    const [dropped, added] = this.pick([1, 0], [0, 1], [1, 1]);
    tokens.splice(at, dropped, ...(added ? this.tokens(this.pick(...TOKENS), 4) : []));
  }

  source() {
    const tokens = this.pick(['STATEMENT'], ['STATEMENT', 'STATEMENT'], ['DECLARATION', 'STATEMENT']).flatMap(it => this.tokens(it));
    while (this.oneIn(4)) this.slip(tokens);
    const often = this.pick(3, 10, 30);
    const text = tokens.map(it => it + (this.oneIn(often) ? this.pick(...GAPS) : ' ')).join('');
    return `function () {\n${BEFORE} {\n${text}\n} ${AFTER}\n}`;
  }
}

const context = vm.createContext();
// No slip may change what later kernels see.
vm.runInContext(`for (const name of ['Array', 'Int8Array', 'Math', 'Number', 'eval']) {
  Object.defineProperty(globalThis, name, { writable: false, value: Object.freeze(globalThis[name]) });
}`, context);

/** Every cell's numbers as text, or the name of the error. */
function outcome(source, mode = "'use strict';") {
  const cells = `Array.from({ length: ${CELLS} }, (_, x) => kernel.call({ thread: { x } })).flat()`;
  try {
    const values = vm.runInContext(`${mode} (kernel => ${cells})(${source})`, context, { timeout: 200 });
    return values.map(it => (['number', 'boolean'].includes(typeof it) || it === null ? `${Number(it)}` : typeof it));
  } catch (error) {
    if (error.code === 'ERR_SCRIPT_EXECUTION_TIMEOUT') return 'timeout';
    // A kernel may use the names that only strict mode reserves.
    return mode && error.name === 'SyntaxError' ? outcome(source, '') : error.name;
  }
}

async function main(first, count) {
  for (let seed = first; seed < first + count; seed++) {
    const source = new Speller(seed).source();
    if (!process.stdout.write(`${JSON.stringify({ seed, source, outcome: outcome(source) })}\n`)) await once(process.stdout, 'drain');
  }
}

main(Number(process.argv[2]), Number(process.argv[3]));
