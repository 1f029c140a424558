import js from '@eslint/js';
import { createNodeResolver, importX } from 'eslint-plugin-import-x';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import tseslint from 'typescript-eslint';

// A folder may import only from those before it.
const layers = [
  'common',
  'mesh',
  'providers',
  'reading',
  'rules',
  'agents',
  'runs',
  'mail',
  'cases',
  'hindsight',
  'review',
  'tools',
  'mcp',
  'connections',
  'desk',
  'learning',
  'privacy',
  'execution',
  'activities',
  'workflows',
  'http',
  'web',
  'runtime',
  'cli',
];

// prettier-ignore
const meshLayers = [
  'query', 'types', 'rights', 'storage', 'access', 'writes', 'file-reading', 'addresses', 'passages', 'folder',
];

const oneWay = (root, folders) =>
  folders.slice(0, -1).map((folder, index) => ({
    target: `${root}/${folder}`,
    from: folders.slice(index + 1).map((higher) => `${root}/${higher}`),
    message: 'Imports run one way, in the order of eslint.config.js.',
  }));

const zones = [...oneWay('./src', layers), ...oneWay('./src/mesh', meshLayers)];

const restrictImports = (pattern) => ({
  '@typescript-eslint/no-restricted-imports': ['error', { patterns: [pattern] }],
});

export default defineConfig(
  { ignores: ['dist', '.meshflow', 'coverage', '**/node_modules', 'test/fixtures'] },
  js.configs.recommended,
  tseslint.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['src/**/*.{ts,tsx}'],
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    plugins: { 'import-x': importX },
    settings: {
      'import-x/extensions': ['.ts', '.tsx'],
      'import-x/parsers': { '@typescript-eslint/parser': ['.ts', '.tsx'] },
      'import-x/resolver-next': [createNodeResolver({ extensionAlias: { '.js': ['.ts', '.tsx', '.js'] } })],
    },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      'import-x/no-cycle': ['error', { ignoreExternal: true }],
      'import-x/no-restricted-paths': ['error', { zones }],
    },
  },
  {
    files: ['src/**/*.ts'],
    ignores: ['src/mcp/**'],
    rules: restrictImports({ group: ['@modelcontextprotocol/*'], message: 'The MCP SDK stays in src/mcp.' }),
  },
  {
    files: ['src/workflows/**/*.ts'],
    rules: restrictImports({
      regex: '^(?!\\./|@temporalio/workflow$)',
      allowTypeImports: true,
      message: 'Workflow code is deterministic, so it imports only types from the rest.',
    }),
  },
  { rules: { '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true, argsIgnorePattern: '^_' }] } },
);
