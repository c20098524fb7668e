// The plugin, for each bundler.

import { createHash } from 'node:crypto';
import { relative, resolve } from 'node:path';

import { createUnplugin, type UnpluginInstance, type UnpluginOptions } from 'unplugin';

import { Libraries } from './libraries.js';
import { packageOf, withSlashes } from './resolve.js';
import { select } from './select.js';
import { type Node, parseModule, SCRIPT } from './syntax.js';
import { transform } from './transform.js';

export interface Options {
  /** The project's folder, to which the file names in errors are relative. By default Vite's root, or the working directory. */
  root?: string;
  /** Packages whose functions kernels use, besides those that the plugin finds. */
  libraries?: string[];
  /** Files in which there is nothing for a kernel. */
  exclude?: RegExp;
}

/** What the plugins of one build share. */
class Project {
  root: string;
  /** A server keeps its libraries while kernels are edited, so it describes all of each. */
  isServing = false;
  #libraries?: Libraries;

  constructor(readonly options: Options) {
    this.root = resolve(options.root ?? '');
  }

  get libraries(): Libraries {
    if (!this.#libraries) {
      this.#libraries = new Libraries();
      for (const name of this.options.libraries ?? []) this.#libraries.addWhole(name, this.root);
      this.#libraries.scanFolder(this.root);
    }
    return this.#libraries;
  }

  includes(id: string): boolean {
    const path = withSlashes(id);
    const file = path.split('?')[0];
    // A script in a page or a component has its extension at the end of the query.
    if (!(SCRIPT.test(file) || SCRIPT.test(path)) || /^\0|\/percell-(browser|webgpu|wasm)\b|\.d\.[cm]?ts$/.test(file) || this.options.exclude?.test(file)) return false;
    const library = packageOf(file);
    return library === undefined || this.libraries.names.has(library);
  }

  transform(code: string, id: string): ReturnType<typeof transform> {
    const file = withSlashes(id).split('?')[0];
    const [module, isOwn] = [parseModule(code, id), packageOf(file) === undefined];
    if (isOwn) this.libraries.scan(file, code);
    const isReached = isOwn || this.isServing ? () => true : this.libraries.filterFor(file, module);
    const subjects = select(module.program).filter((it) => isReached(it.path));
    return transform(module, subjects, id, withSlashes(relative(this.root, file)));
  }
}

function pluginFor(project: Project, name: string): UnpluginOptions {
  return {
    name,
    enforce: 'pre',
    transformInclude: (id) => project.includes(id),
    transform(code, id) {
      try {
        return project.transform(code, id);
      } catch (error) {
        this.warn(`Kernels can't see into ${id}: ${(error as Error).message}`);
        return undefined;
      }
    },
  };
}

/** Vite bundles dependencies and workers apart, without the project's plugins. */
function viteSettings(project: Project, hasRolldown: boolean): object {
  // The name is part of the key under which Vite keeps its bundles.
  const key = createHash('sha256').update([...project.libraries.names].sort().join()).digest('hex').slice(0, 8);
  const inner = createUnplugin(() => pluginFor(project, `percell-${key}`));
  const optimizeDeps = hasRolldown ? { rolldownOptions: { plugins: [inner.rolldown()] } } : { esbuildOptions: { plugins: [inner.esbuild()] } };
  return { optimizeDeps, worker: { plugins: () => [inner.vite()] } };
}

const percell: UnpluginInstance<Options | undefined, false> = createUnplugin((options = {}) => {
  const project = new Project(options);
  return {
    ...pluginFor(project, 'percell'),
    vite: {
      config(this: Node, { root }: { root?: string }, { command }: { command: string }) {
        project.isServing = command === 'serve';
        project.root = resolve(options.root ?? root ?? '');
        return viteSettings(project, Boolean(this?.meta?.rolldownVersion));
      },
    },
  };
});

export default percell;
export const { esbuild, rolldown, rollup, vite, webpack } = percell;
