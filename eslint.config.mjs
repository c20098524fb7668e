import js from '@eslint/js';
import globals from 'globals';
import typescript from 'typescript-eslint';

const shaderHelpers = ['clamp', 'floor', 'fract', 'mix', 'mod', 'smoothstep', 'step'];

export default [
  { ignores: ['**/target/', 'bindings/node/build/', 'bindings/node/dist/', 'bindings/unplugin/dist/', 'playground/dist/'] },
  // The release's examples are frozen, so a new rule can't be met there.
  { ignores: ['tests/release/examples/'] },
  js.configs.recommended,
  ...typescript.configs.recommended.map(config => ({ ...config, files: ['**/*.ts', '**/*.mts'] })),
  { languageOptions: { globals: globals.node } },
  { files: ['**/*.js'], ignores: ['examples/**', 'playground/**'], languageOptions: { sourceType: 'commonjs' } },
  // These load a module only once it is needed, in the one way that is synchronous and that bundlers follow.
  { files: ['bindings/node/js/addon.ts', 'bindings/node/js/scope/*.ts'], rules: { '@typescript-eslint/no-require-imports': 'off' } },
  // These run functions in a page.
  { files: ['bindings/node/test/browser/**', 'bench/browser/**'], languageOptions: { globals: { ...globals.browser, GPU: 'readonly', runCases: 'readonly' } } },
  // A file of helpers declares functions for other kernels.
  { files: ['examples/common/*.js'], languageOptions: { sourceType: 'script' } },
  {
    // A kernel file's last function is its entry point.
    files: ['testsuite/tests/kernels/*.js'],
    rules: { 'no-unused-vars': ['error', { vars: 'local' }] },
    languageOptions: { sourceType: 'script' },
  },
  {
    // These kernels do odd things on purpose: that is what they test.
    files: ['testsuite/cases/*.js'],
    languageOptions: { globals: Object.fromEntries(shaderHelpers.map(name => [name, 'readonly'])) },
    rules: { 'no-fallthrough': 'off', 'no-redeclare': 'off', 'no-unused-vars': ['error', { vars: 'all', varsIgnorePattern: '^v$' }] },
  },
];
