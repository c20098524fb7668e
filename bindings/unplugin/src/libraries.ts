// Finds what a project's kernels can reach in packages, by following names from each kernel through imports.
//
// It reads the files itself, since a bundler may ask for a library's module before the kernel's.

import { readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';

import type { Binding } from '@babel/traverse';

import { entriesOf, fileFor, findPackage, packageOf, withSlashes } from './resolve.js';
import { TAKES_A_KERNEL } from './select.js';
import { bindingOf, calleeOf, isOnlyType, isThread, isVariable, keyOf, type Module, type Node, ownerOfThis, parseModule, type Path, SCRIPT } from './syntax.js';

const MAY_HAVE_KERNELS = /createKernel|addFunction|setFunctions|this\.thread/;
const NOT_SOURCES = /^(\..*|node_modules|dist|build|out|target|coverage|public)$/;
/** A larger file is a bundle. */
const MAX_SOURCE_BYTES = 500_000;

/** A file that is being followed. */
interface Visit {
  file: string;
  program: Path;
  /** The nodes and the exports that have been followed. */
  seen: Set<unknown>;
}

const isNew = ({ seen }: Visit, it: unknown): boolean => seen.size < seen.add(it).size;
const topStatementOf = (path: Path): Path => path.find((it) => it.parent.type === 'Program')!;

export class Libraries {
  /** The packages that a kernel reaches. */
  readonly names = new Set<string>();
  /** Those of them that can't be followed name by name, or that the user has listed. */
  readonly #whole = new Set<string>();
  /** For each of the others' files, the top-level variables that a kernel reaches. */
  readonly #reached = new Map<string, Set<string>>();
  readonly #visits = new Map<string, Visit | undefined>();
  readonly #pending: (() => void)[] = [];

  /** Adds all of a package and of those that it depends on, as they are found from `folder`. */
  addWhole(name: string, folder: string): void {
    if (this.#whole.has(name) || name === 'percell' || name === 'gpu.js') return;
    this.names.add(name);
    this.#whole.add(name);
    const found = findPackage(name, folder);
    for (const it of Object.keys(found?.manifest.dependencies ?? {})) this.addWhole(it, found!.folder);
  }

  /** Tells of each path in a library's module whether a kernel can reach it. */
  filterFor(file: string, { program }: Module): (path: Path) => boolean {
    if (this.#whole.has(packageOf(file)!) || program.node.sourceType === 'script') return () => true;
    const reached = this.#reached.get(file);
    return (path) => {
      const declared = Object.keys(topStatementOf(path).getOuterBindingIdentifiers());
      return reached !== undefined && (declared.length === 0 || declared.some((it) => reached.has(it)));
    };
  }

  scanFolder(folder: string): void {
    for (const entry of readdirSync(folder, { withFileTypes: true })) {
      const path = join(folder, entry.name);
      try {
        if (entry.isDirectory() && !NOT_SOURCES.test(entry.name)) this.scanFolder(path);
        else if (entry.isFile() && SCRIPT.test(path) && statSync(path).size < MAX_SOURCE_BYTES) this.scan(path, readFileSync(path, 'utf8'));
      } catch {
        // What can't be read is not in the bundle either.
      }
    }
  }

  scan(file: string, code: string): void {
    // The project's own files change while a server runs.
    for (const it of this.#visits.keys()) if (!packageOf(it)) this.#visits.delete(it);
    const visit = MAY_HAVE_KERNELS.test(code) && this.#visit(file, code);
    if (!visit) return;
    visit.program.traverse({
      enter: (path: Path) => {
        const callee = calleeOf(path) ?? '';
        const isSettings = callee.startsWith('createKernel') && path.key !== 0 && path.node.type === 'ObjectExpression';
        const isSetting = path.node.type === 'ObjectProperty' && /^(functions|scope|constants)$/.test(keyOf(path.node) ?? '');
        if (isSetting || callee === 'setFunctions' || (TAKES_A_KERNEL.test(callee) && !isSettings)) this.#reach(path, visit);
        if (isThread(path.node)) this.#reach(ownerOfThis(path), visit);
      },
    });
    while (this.#pending.length > 0) this.#pending.pop()!();
  }

  #visit(file: string, code?: string): Visit | undefined {
    if (this.#visits.has(file)) return this.#visits.get(file);
    try {
      this.#visits.set(file, { file, program: parseModule(code ?? readFileSync(file, 'utf8'), file).program, seen: new Set() });
      if (packageOf(file)) this.#reached.set(withSlashes(file), new Set());
    } catch {
      // The bundler reports it.
      this.#visits.set(file, undefined);
    }
    return this.#visits.get(file);
  }

  /** Follows every name in some code to what gives it its value. It does so later, as chains of names outgrow the stack. */
  #reach(code: Path | null, visit: Visit): void {
    if (!code || !isNew(visit, code.node)) return;
    const enter = (path: Path): void => {
      const { node, key, parent }: Node = path;
      if (isOnlyType(path)) return path.skip();
      if (node.callee?.name === 'require' && node.arguments[0]?.type === 'StringLiteral') this.#import(node.arguments[0].value, visit);
      if (isVariable(path)) this.#variable(bindingOf(path, node.name), visit, key === 'object' && !parent.computed ? parent.property.name : undefined);
    };
    this.#pending.push(() => {
      enter(code);
      code.traverse({ enter });
    });
  }

  #variable(binding: Binding | undefined, visit: Visit, property?: string): void {
    if (!binding) return;
    const { node: { type, imported }, parent }: Node = binding.path;
    if (binding.kind === 'module') {
      return this.#import(parent.source.value, visit, type === 'ImportDefaultSpecifier' ? 'default' : (imported?.name ?? imported?.value ?? property));
    }
    if (!isNew(visit, binding)) return;
    for (const it of [binding.path, ...binding.constantViolations]) this.#reach(it, visit);
    const reached = this.#reached.get(withSlashes(visit.file));
    if (!reached || !binding.scope.path.isProgram()) return;
    reached.add(binding.identifier.name);
    // Such as `Vector.prototype.add = ...`.
    for (const it of binding.referencePaths.map(topStatementOf)) if (it.isExpressionStatement()) this.#reach(it, visit);
  }

  /** Follows one export of a module, or else all of them. */
  #import(specifier: string, from: Visit, name?: string): void {
    if (!isNew(from, `${name} from ${specifier}`)) return;
    const folder = dirname(from.file);
    if (specifier.startsWith('.')) return this.#export(fileFor(specifier, folder), name);
    const library = packageOf(`node_modules/${specifier}`);
    const found = library && library !== 'percell' && library !== 'gpu.js' && findPackage(library, folder);
    if (!found) return;
    this.names.add(library);
    const entries = entriesOf(found, `.${specifier.slice(library.length)}`);
    if (entries.length === 0 || entries.some((it) => this.#visit(it)?.program.node.sourceType !== 'module')) this.addWhole(library, folder);
    for (const it of entries) this.#export(it, name);
  }

  #export(file: string | undefined, name?: string): void {
    const visit = file && this.#visit(file);
    if (!visit) return;
    const { program } = visit;
    if (program.node.sourceType === 'script') return this.#reach(program, visit);
    const isWanted = (it: string): boolean => name === undefined || it === name;
    for (const path of program.get('body') as Path[]) {
      const { type, source, specifiers, declaration } = path.node;
      if (type === 'ExportAllDeclaration') this.#import(source.value, visit, name);
      if (type === 'ExportDefaultDeclaration' && isWanted('default')) {
        this.#reach(path, visit);
        if (declaration.id) this.#variable(bindingOf(program, declaration.id.name), visit);
      }
      if (type !== 'ExportNamedDeclaration') continue;
      for (const it of declaration ? Object.keys(path.getOuterBindingIdentifiers()) : []) if (isWanted(it)) this.#variable(bindingOf(program, it), visit);
      for (const { exported, local } of specifiers) {
        if (!isWanted(exported.name ?? exported.value)) continue;
        if (source) this.#import(source.value, visit, local?.name);
        else this.#variable(bindingOf(program, local.name), visit);
      }
    }
  }
}
