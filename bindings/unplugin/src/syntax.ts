// Parses a module, and answers small questions about its tree.

import { parse, type ParserPlugin } from '@babel/parser';
import babelTraverse, { type Binding, type NodePath } from '@babel/traverse';

/** One visitor serves many kinds of node, whose fields Babel's types can't share. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any
export type Node = any;
export type Path = NodePath<Node>;

export const SCRIPT = /\.[cm]?[jt]sx?$/;

export interface Module {
  code: string;
  program: Path;
  comments: Node[];
}

export function parseModule(code: string, id: string): Module {
  const isTypeScript = /\.[cm]?tsx?($|\?)/.test(id);
  const plugins: ParserPlugin[] = ['decorators', 'decoratorAutoAccessors'];
  if (isTypeScript) plugins.push('typescript');
  if (!/\.[cm]?ts($|\?)/.test(id)) plugins.push('jsx');
  const file = parse(code, { sourceType: 'unambiguous', plugins, errorRecovery: true, allowReturnOutsideFunction: true, attachComment: false });
  let program!: Path;
  babelTraverse.default(file, {
    Program(path) {
      program = path;
      path.stop();
    },
  });
  return { code, program, comments: file.comments ?? [] };
}

/** Whether a node leaves nothing behind when TypeScript is compiled. */
export function isOnlyType({ node, key, listKey }: Path): boolean {
  if (key === 'typeAnnotation' || listKey === 'implements' || node.declare) return true;
  return /^TS(TypeAnnotation|TypeParameter|Interface|TypeAlias|Declare|IndexSignature)/.test(node.type) || (node.abstract && node.key);
}

/** Whether an identifier names a variable, to read it or to assign to it. */
export function isVariable(path: Path): boolean {
  const { key, parent }: Node = path;
  if (path.node.type !== 'Identifier' || path.node.name === 'this' || (key === 'id' && parent.type !== 'VariableDeclarator')) return false;
  return (path as Node).isReferencedIdentifier() || (path as Node).isBindingIdentifier();
}

/** The variable of this name. What TypeScript only `declare`s is none. */
export function bindingOf(path: Path, name: string): Binding | undefined {
  const binding = path.scope.getBinding(name);
  const { node, parent }: Node = binding?.path ?? {};
  return node?.declare || parent?.declare || node?.type === 'TSDeclareFunction' ? undefined : binding;
}

/** The outermost expression with the same value, such as `f as Kernel` for `f`. */
export function withCasts(path: Path): Path {
  return /^TS(As|Satisfies|NonNull|Instantiation)Expression|^TSTypeAssertion/.test(path.parent.type) ? withCasts(path.parentPath!) : path;
}

/** The key of a property or a method, unless it is computed or private. */
export function keyOf({ key, computed }: Node): string | undefined {
  if (!key || computed) return undefined;
  return key.type === 'Identifier' ? key.name : /^(String|Numeric)Literal/.test(key.type) ? String(key.value) : undefined;
}

/** The name of the function or the method to which `path` is an argument. */
export function calleeOf(path: Path): string | undefined {
  const { listKey, parent }: Node = withCasts(path);
  return listKey === 'arguments' ? (parent.callee.name ?? parent.callee.property?.name) : undefined;
}

/** Whether this is `this.thread`, which only a kernel or its helper has. */
export const isThread = (node: Node): boolean => node.type === 'MemberExpression' && node.object.type === 'ThisExpression' && node.property.name === 'thread';

/** The function whose `this` is meant at `path`. */
export const ownerOfThis = (path: Path): Path | null => path.findParent((it) => it.isFunction() && !it.isArrowFunctionExpression());
