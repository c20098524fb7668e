// Chooses what to describe: the functions, classes and objects of a module that a kernel could reach and run.

import type { Binding } from '@babel/traverse';

import { bindingOf, calleeOf, isOnlyType, isThread, isVariable, keyOf, type Node, ownerOfThis, type Path, withCasts } from './syntax.js';

/** A name that some text leaves free. */
export interface Use {
  binding?: Binding;
  /** The properties that are read from it, if nothing else is done with it. */
  properties?: Set<string>;
}

export interface Subject {
  path: Path;
  uses: Map<string, Use>;
  /** Of a class or an object: the methods and accessors to describe. */
  methods: Path[];
  /** Of a class: the methods that no kernel can run. */
  omitted: Path[];
}

const NEVER_IN_A_KERNEL = /^(JSX|Await|Yield|TryStatement|RegExpLiteral|TaggedTemplate|Import$|ImportExpression|MetaProperty|WithStatement)/;

const HOST_GLOBALS = new Set(
  `document window self navigator location history localStorage sessionStorage fetch XMLHttpRequest WebSocket Worker URL Blob Image Event CustomEvent
  setTimeout setInterval clearTimeout clearInterval queueMicrotask requestAnimationFrame cancelAnimationFrame addEventListener performance
  require process Buffer eval Function Promise Proxy Reflect RegExp JSON Date Intl Map Set WeakMap WeakSet`.split(/\s+/),
);

/** These call a function that they are given, and hand it to no one. */
const TAKES_A_CALLBACK = new Set(
  `then catch finally map flatMap forEach filter reduce reduceRight find findIndex findLast some every sort from replace
  addEventListener on once setTimeout setInterval requestAnimationFrame useEffect useLayoutEffect useMemo`.split(/\s+/),
);

export const TAKES_A_KERNEL = /^(createKernel|createKernelMap|addFunction)$/;

const isMethod = (path: Path): boolean => /Method$/.test(path.node.type);
const isMember = (path: Path): boolean => path.parent.type === 'ClassBody' || path.node.type === 'ObjectMethod';
const isSubject = (path: Path): boolean => /Function(Expression|Declaration)$|^Class(Expression|Declaration)$|^ObjectExpression$/.test(path.node.type);

/** What one pass over a module finds. */
class Survey {
  /** Inner ones come first. */
  readonly candidates: Path[] = [];
  readonly kernels = new Set<Node>();
  /** The functions with something in them that no kernel can run. */
  readonly impossible = new Set<Node>();
  /** The free names of each function, and of each member of a class. */
  readonly uses = new Map<Node, Map<string, Use>>();

  constructor(program: Path) {
    program.traverse({
      enter: (path: Path) => {
        const { node } = path;
        if (isOnlyType(path)) return path.skip();
        if (isVariable(path)) this.#use(path);
        if (NEVER_IN_A_KERNEL.test(node.type) || node.async || node.generator) this.#exclude(path);
        if (isThread(node)) this.kernels.add(ownerOfThis(path)?.node);
        if (/Function/.test(node.type) && TAKES_A_KERNEL.test(calleeOf(path) ?? '')) this.kernels.add(node);
      },
      exit: (path: Path) => {
        if (isSubject(path)) this.candidates.push(path);
      },
    });
  }

  #exclude(path: Path): void {
    for (let outer: Path | null = path; outer; outer = outer.parentPath) this.impossible.add(outer.node);
  }

  #use(path: Path): void {
    const { node: { name }, key, parent }: Node = path;
    const binding = bindingOf(path, name);
    if (!binding && HOST_GLOBALS.has(name)) this.#exclude(path);
    if (!binding && /^(arguments|eval|require)$/.test(name)) return;
    const isRead = key === 'object' && !parent.computed;
    for (let outer: Path | null = path; outer && outer.node !== binding?.scope.block; outer = outer.parentPath) {
      if (!/Function/.test(outer.node.type) && !isMember(outer) && outer.key !== 'superClass') continue;
      const uses = this.uses.get(outer.node) ?? new Map<string, Use>();
      this.uses.set(outer.node, uses);
      add(uses, name, { binding, properties: isRead ? new Set([parent.property.name]) : undefined });
    }
  }

  canRun({ node }: Path): boolean {
    return !node.async && !node.generator && (this.kernels.has(node) || !this.impossible.has(node));
  }

  usesOf(nodes: Node[]): Map<string, Use> {
    const all = new Map<string, Use>();
    for (const node of nodes) for (const [name, use] of this.uses.get(node) ?? []) add(all, name, use);
    return all;
  }
}

function add(uses: Map<string, Use>, name: string, { binding, properties }: Use): void {
  const earlier = uses.has(name) ? uses.get(name)!.properties : [];
  uses.set(name, { binding, properties: earlier && properties && new Set([...earlier, ...properties]) });
}

/** Whether a later member may take this method's place, so that the method's text would describe another function. */
function mayBeReplaced({ node, container, key }: Path): boolean {
  const isOtherHalf = (it: Node): boolean => [it.kind, node.kind].sort().join() === 'get,set';
  return (container as Node[]).slice(Number(key) + 1).some((it) => {
    if (it.static !== node.static || isOtherHalf(it) || /^TS/.test(it.type)) return false;
    return it.type === 'SpreadElement' || (it.computed ? it.key.object?.name !== 'Symbol' : keyOf(it) === keyOf(node));
  });
}

function subjectOf(path: Path, survey: Survey): Subject | undefined {
  const { node } = path;
  if (/Function/.test(node.type)) return survey.canRun(path) ? { path, uses: survey.usesOf([node]), methods: [], omitted: [] } : undefined;

  const isClass = node.type !== 'ObjectExpression';
  const members = (path.get(isClass ? 'body.body' : 'properties') as Path[]).filter((it) => !isOnlyType(it));
  // A decorator may replace what it decorates.
  if ([path, ...members].some((it) => it.node.decorators?.length)) return undefined;
  const omitted = members.filter((it) => isMethod(it) && !survey.canRun(it));
  const kept = members.filter((it) => !omitted.includes(it));
  const methods = kept.filter((it) => isMethod(it) && it.node.kind !== 'constructor' && keyOf(it.node) !== undefined && !mayBeReplaced(it));
  if (methods.length === 0 && (!isClass || omitted.some((it) => it.node.kind === 'constructor'))) return undefined;
  const nodes = (isClass ? kept : methods).map((it) => it.node);
  return { path, uses: survey.usesOf([...nodes, node.superClass]), methods, omitted: isClass ? omitted : [] };
}

/** Whether nothing but its own place in the text can get hold of it. */
function isConfined(path: Path, survey: Survey): boolean {
  if (survey.kernels.has(path.node)) return false;
  const { key, parent }: Node = withCasts(path);
  if (/Function/.test(path.node.type)) {
    if (key === 'callee' || TAKES_A_CALLBACK.has(calleeOf(path) ?? '') || /^(JSX|ExpressionStatement)/.test(parent.type)) return true;
  }
  return path.findParent((it) => survey.kernels.has(it.node) && !isMethod(it)) !== null;
}

/** The variable of a function that is only ever called. A kernel reaches that only through a function that names it. */
function onlyCalledAs(path: Path): Binding | undefined {
  const { parent }: Node = withCasts(path);
  const id = path.node.type === 'FunctionDeclaration' ? path.node.id : /Function/.test(path.node.type) && parent.type === 'VariableDeclarator' && parent.id;
  const binding = id?.name && path.parentPath!.scope.getBinding(id.name);
  const isExported = path.getStatementParent()?.find((it) => it.isExportDeclaration()) && binding?.scope.path.isProgram();
  return binding && !isExported && binding.referencePaths.every((it: Path) => it.key === 'callee' && it.parent.type === 'CallExpression') ? binding : undefined;
}

/** Inner subjects come first. */
export function select(program: Path): Subject[] {
  const survey = new Survey(program);
  const subjects = survey.candidates.filter((it) => !isConfined(it, survey)).flatMap((it) => subjectOf(it, survey) ?? []);
  const chosen = new Set<Subject>();
  const waiting = new Map<Binding | undefined, Subject[]>();
  for (const subject of subjects) {
    const binding = onlyCalledAs(subject.path);
    if (binding) waiting.set(binding, [...(waiting.get(binding) ?? []), subject]);
    else chosen.add(subject);
  }
  for (const { uses } of chosen) for (const { binding } of uses.values()) waiting.get(binding)?.forEach((it) => chosen.add(it));
  return subjects.filter((it) => chosen.has(it));
}
