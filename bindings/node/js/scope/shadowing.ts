// Tells from a script's text whether a name is declared around a function.
//
// A page can't afford a parser for this, so it goes by brackets and by the tokens beside the name.

const COMMENT = /\/\/.*|\/\*[^]*?\*\//;
/** With the token before it, which tells it from a division. */
const REGULAR_EXPRESSION = /(?:[(,=:[!&|?;]|return)\s*\/(?![/*])(?:\\.|\[(?:\\.|[^\]\\\n])*]|[^/[\\\n])+\//;
const STRINGS = [...'"\'`'].map((quote) => `${quote}[^${quote}\\\\]*(?:\\\\[^][^${quote}\\\\]*)*${quote}`);
const OTHER = /[\w$\xa1-\uffff]+|=>|\.\.\.|\S/;
const TOKEN = RegExp([COMMENT.source, REGULAR_EXPRESSION.source, ...STRINGS, OTHER.source].join('|'), 'g');

/** A token, or a pair of brackets with all between. */
interface Item {
  text: string;
  start: number;
  end: number;
  parent?: Item;
  previous?: Item;
  next?: Item;
  last?: Item;
}

const is = (item: Item | undefined, pattern: RegExp): boolean => pattern.test(item?.text ?? '');

/** Whether these are the brackets around a function's or a `catch`'s parameters. */
const isParameters = (item?: Item): boolean => is(item, /^\($/) && is(item!.next, /^(\{|=>)$/) && !is(item!.previous, /^(if|for|while|switch|with)$/);

/** The end of the body that follows `head`. */
function bodyEnd(head: Item): number {
  const body = is(head.next, /^=>$/) ? head.next!.next : head.next;
  let item = body;
  if (!is(body, /^\{$/)) while (item && !is(item, /^([,;]|const|let|var)$/)) item = item.next;
  return (item ?? head.parent!).end;
}

/** The extent of the variable that a name or a pattern declares, if it declares one. */
function scopeOf(item: Item): Item | undefined {
  const { previous, next, parent } = item;
  if (!parent || is(next, /^(:|\.|as)$/)) return undefined;
  if (is(next, /^=>$/)) return { ...item, end: bodyEnd(item) };
  let keyword = previous;
  if (is(previous, /^,$/)) while (keyword && !is(keyword, /^(const|let|var|import|;)$/)) keyword = keyword.previous;
  if (is(keyword, /^(const|let|var|function|class|import)$/) || (is(previous, /^as$/) && !parent.parent)) {
    let scope = parent;
    if (is(keyword, /^var$/)) while (scope.parent && !isParameters(scope.previous) && !is(scope.previous, /^=>$/)) scope = scope.parent;
    return is(scope.previous, /^for$/) ? { ...scope, end: bodyEnd(scope) } : scope;
  }
  if (!is(previous, /^(|,|:|\.\.\.|as)$/)) return undefined;
  return isParameters(parent) ? { ...parent, end: bodyEnd(parent) } : is(parent, /^[[{]$/) && !is(next, /^\($/) ? scopeOf(parent) : undefined;
}

/** Whether `name` is declared, other than as a global, around some place where `script` has the text `own`. */
export function declaresAround(script: string, own: string, name: string, isModule: boolean): boolean {
  // Mostly the name is only ever called, and a large bundle is spared the rest.
  const word = name.replaceAll('$', '\\$');
  if (!RegExp(`function[\\s*]+${word}|${word}(?![\\w(])`).test(script)) return false;
  const top: Item = { text: '', start: -1, end: Infinity };
  const uses: Item[] = [];
  let parent = top;
  for (const { 0: token, index: start } of script.matchAll(TOKEN)) {
    if (/^\/[/*]/.test(token)) continue;
    if (/^[)\]}]/.test(token)) {
      parent.end = start;
      parent = parent.parent ?? top;
      continue;
    }
    const item: Item = { text: /^[([]/.test(token) ? token[0] : token, start, end: start, parent, previous: parent.last };
    if (parent.last) parent.last.next = item;
    parent.last = item;
    if (token === name) uses.push(item);
    if (parent === top && is(item.previous, /^(import|export)$/) && token !== '(') isModule = true;
    if (/^[([{]/.test(token)) parent = item;
  }
  top.end = Infinity;
  const scopes = uses.map(scopeOf).filter((it) => it && (isModule || it !== top));
  for (let at = -1; (at = script.indexOf(own, at + 1)) >= 0; ) if (scopes.some((it) => it!.start < at && at < it!.end)) return true;
  return false;
}
