// Builds dist/ from what changed in src/. Types are checked by `npm run lint`, not here.
// With --declarations it also writes the .d.ts files that a package needs.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import esbuild from 'esbuild';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

const BROWSER_SOURCES = 'src/web/browser';
const BROWSER_ASSETS = 'dist/web/assets';
const WORKFLOW_BUNDLE = 'dist/workflow-bundle.js';
// For each output, a hash of what it was made from.
const MANIFEST = 'dist/.manifest.json';

// In a checkout, npx runs `prepare` before every command, which would make each one wait for the declarations.
const isPreparingForNpx = process.env.npm_command === 'exec' && process.env.npm_lifecycle_event === 'prepare';
if (isPreparingForNpx && fs.existsSync(MANIFEST)) process.exit();

const read = (file) => fs.readFileSync(file);
const hashOf = (...parts) => parts.reduce((hash, part) => hash.update(part), createHash('sha1')).digest('hex');
const filesIn = (folder) =>
  (fs.existsSync(folder) ? fs.readdirSync(folder, { recursive: true }) : [])
    .map((name) => join(folder, name))
    .filter((file) => fs.statSync(file).isFile())
    .sort();

const tsconfig = read('tsconfig.json').toString();
const toolchain = hashOf(tsconfig, read('scripts/build.mjs'), esbuild.version);
const before = fs.existsSync(MANIFEST) ? JSON.parse(read(MANIFEST)) : {};
const after = {};

/** A running process or another build never sees half a file. */
function writeWhole(file, content) {
  const draft = `${file}.${process.pid}.tmp`;
  fs.mkdirSync(dirname(file), { recursive: true });
  fs.writeFileSync(draft, content, { mode: file === 'dist/cli/main.js' ? 0o755 : 0o644 });
  fs.renameSync(draft, file);
}

async function make(output, inputs, produce) {
  const hash = hashOf(toolchain, ...inputs);
  if (before[output] !== hash || !fs.existsSync(output)) writeWhole(output, await produce());
  after[output] = hash;
}

function buildFile(file) {
  const source = read(file);
  const output = file.replace(/^src/, 'dist').replace(/\.tsx?$/, '.js');
  const loader = /\.(tsx?)$/.exec(file)?.[1];
  const options = { loader, sourcefile: file, format: 'esm', target: 'node20', tsconfigRaw: tsconfig };
  return make(output, [source], async () => (loader ? (await esbuild.transform(source, options)).code : source));
}

async function buildWorkflows() {
  const sources = filesIn('src/workflows');
  const sdk = read('node_modules/@temporalio/worker/package.json');
  await make(WORKFLOW_BUNDLE, [sdk, ...sources.map(read)], async () => {
    const { bundleWorkflowCode, DefaultLogger } = await import('@temporalio/worker');
    const workflowsPath = join(process.cwd(), 'src/workflows/index.ts');
    return (await bundleWorkflowCode({ workflowsPath, logger: new DefaultLogger('WARN') })).code;
  });
}

/** Each `main.*` of the browser's sources becomes a bundle among the portal's assets. */
async function buildBrowser() {
  const entryPoints = filesIn(BROWSER_SOURCES).filter((file) => /\/main\.(tsx?|css)$/.test(file));
  const options = {
    absWorkingDir: process.cwd(),
    bundle: true,
    splitting: true,
    minify: true,
    format: 'esm',
    target: 'es2022',
    write: false,
  };
  const { outputFiles } = await esbuild.build({ ...options, entryPoints, outdir: BROWSER_ASSETS, logLevel: 'silent' });
  for (const { path, contents } of outputFiles) await make(relative('.', path), [contents], () => contents);
}

function writeDeclarations() {
  const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
  execFileSync(process.execPath, [tsc, '--emitDeclarationOnly', '--noCheck'], { stdio: 'inherit' });
}

const sources = filesIn('src').filter((file) => !file.startsWith(BROWSER_SOURCES) && !file.endsWith('.d.ts'));
const results = await Promise.allSettled([...sources.map(buildFile), buildWorkflows(), buildBrowser()]);
const failures = results.filter((result) => result.status === 'rejected');
for (const { reason } of failures) console.error(reason.message);

const leftOver = Object.keys(before).filter((output) => !(output in after));
if (failures.length === 0) for (const output of leftOver) fs.rmSync(output, { force: true });
writeWhole(MANIFEST, JSON.stringify(failures.length === 0 ? after : { ...before, ...after }));

if (failures.length > 0) process.exitCode = 1;
else if (process.argv.includes('--declarations')) writeDeclarations();
