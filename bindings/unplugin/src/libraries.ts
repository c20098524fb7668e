// Finds the packages that a project's kernels can reach, by following names from each kernel through relative imports.
//
// It reads the project's files itself, since a bundler may ask for a library's module before the kernel's.

import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';

import { TAKES_A_KERNEL } from './select.js';
import { bindingOf, calleeOf, isOnlyType, isThread, isVariable, keyOf, type Module, type Node, ownerOfThis, parseModule, type Path, SCRIPT } from './syntax.js';

const MAY_HAVE_KERNELS = /createKernel|addFunction|setFunctions|this\.thread/;
const NOT_SOURCES = /^(\..*|node_modules|dist|build|out|target|coverage|public)$/;
/** A larger file is a bundle. */
const MAX_SOURCE_BYTES = 500_000;
const EXTENSIONS = ['.ts', '.tsx', '.mts', '.js', '.jsx', '.mjs', '.cjs'];

const isFile = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;

function fileFor(specifier: string, importer: string): string | undefined {
  const path = resolve(dirname(importer), specifier);
  const stems = [path, path.replace(/\.[cm]?jsx?$/, ''), join(path, 'index')];
  return [path, ...stems.flatMap((stem) => EXTENSIONS.map((it) => stem + it))].find((it) => SCRIPT.test(it) && existsSync(it) && isFile(it));
}

/** The package that has this file, unless it is the project's own. */
export const packageOf = (file: string): string | undefined => /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(file)?.[1];

export class Libraries {
  readonly names = new Set<string>();
  readonly #modules = new Map<string, Module | undefined>();
  readonly #seen = new Set<unknown>();

  /** Adds a package and those that it depends on, as they are found from `folder`. */
  add(name: string, folder: string): void {
    if (this.names.has(name) || name === 'percell' || name === 'gpu.js') return;
    this.names.add(name);
    for (let outer = folder, inner; outer !== inner; inner = outer, outer = dirname(outer)) {
      const manifest = join(outer, 'node_modules', name, 'package.json');
      if (!existsSync(manifest)) continue;
      for (const it of Object.keys(JSON.parse(readFileSync(manifest, 'utf8')).dependencies ?? {})) this.add(it, dirname(realpathSync(manifest)));
      return;
    }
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
    if (!MAY_HAVE_KERNELS.test(code)) return;
    this.#module(file, code)?.program.traverse({
      enter: (path: Path) => {
        const callee = calleeOf(path) ?? '';
        const isSettings = callee.startsWith('createKernel') && path.key !== 0 && path.node.type === 'ObjectExpression';
        const isSetting = path.node.type === 'ObjectProperty' && /^(functions|scope|constants)$/.test(keyOf(path.node) ?? '');
        if (isSetting || callee === 'setFunctions' || (TAKES_A_KERNEL.test(callee) && !isSettings)) this.#reach(path, file);
        if (isThread(path.node)) this.#reach(ownerOfThis(path), file);
      },
    });
    // Files change while a server runs.
    this.#modules.clear();
    this.#seen.clear();
  }

  #module(file: string, code = readFileSync(file, 'utf8')): Module | undefined {
    try {
      if (!this.#modules.has(file)) this.#modules.set(file, parseModule(code, file));
    } catch {
      // The bundler reports it.
    }
    return this.#modules.get(file);
  }

  #isNew(it: unknown): boolean {
    return this.#seen.size < this.#seen.add(it).size;
  }

  /** Follows every name in some code to what gives it its value. */
  #reach(code: Path | null, file: string): void {
    if (!code || !this.#isNew(code.node)) return;
    if (/^Import.*Specifier/.test(code.node.type)) {
      const { type, imported } = code.node;
      this.#import((code.parent as Node).source.value, file, type === 'ImportDefaultSpecifier' ? 'default' : (imported?.name ?? imported?.value));
      return;
    }
    const enter = (path: Path): void => {
      const { node } = path;
      if (isOnlyType(path)) return path.skip();
      if (node.callee?.name === 'require' && node.arguments[0]?.type === 'StringLiteral') this.#import(node.arguments[0].value, file);
      const binding = isVariable(path) ? bindingOf(path, node.name) : undefined;
      for (const it of binding ? [binding.path, ...binding.constantViolations] : []) this.#reach(it, file);
    };
    enter(code);
    code.traverse({ enter });
  }

  /** Follows one export of a module, or else all of it. */
  #import(specifier: string, importer: string, name?: string): void {
    if (!specifier.startsWith('.')) return this.add(packageOf(`node_modules/${specifier}`) ?? specifier, dirname(importer));
    const file = fileFor(specifier, importer);
    const program = file && this.#isNew(`${name} of ${file}`) && this.#module(file)?.program;
    if (!program) return;
    if (program.node.sourceType === 'script') return this.#reach(program, file);
    const isWanted = (it: string): boolean => name === undefined || it === name;
    for (const path of program.get('body') as Path[]) {
      const { type, source, specifiers, declaration } = path.node;
      if (type === 'ExportAllDeclaration') this.#import(source.value, file, name);
      if (type === 'ExportDefaultDeclaration' && isWanted('default')) this.#reach(path, file);
      if (type !== 'ExportNamedDeclaration') continue;
      for (const it of declaration ? Object.keys(path.getOuterBindingIdentifiers()) : []) if (isWanted(it)) this.#reach(bindingOf(program, it)?.path ?? null, file);
      for (const { exported, local } of specifiers) {
        if (!isWanted(exported.name ?? exported.value)) continue;
        if (source) this.#import(source.value, file, local?.name);
        else this.#reach(bindingOf(program, local.name)?.path ?? null, file);
      }
    }
  }
}
