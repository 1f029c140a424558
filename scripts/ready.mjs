// Makes a fresh or changed checkout ready to run: installs the dependencies if need be, then builds what is stale.
// It may import nothing but Node's own modules.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const root = new URL('..', import.meta.url);
const readJson = (file) => JSON.parse(readFileSync(new URL(file, root), 'utf8'));

function run(command, args) {
  const { status } = spawnSync(command, args, { cwd: fileURLToPath(root), stdio: ['ignore', 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

/** npm writes its record of node_modules last, so an install that was cut short does not count. */
function isInstalled() {
  const record = 'node_modules/.package-lock.json';
  if (!existsSync(new URL(record, root))) return false;
  const [installed, locked] = [record, 'package-lock.json'].map((file) => readJson(file).packages);
  return Object.keys({ ...locked[''].dependencies, ...locked[''].devDependencies })
    .map((name) => `node_modules/${name}`)
    .every((path) => installed[path]?.version === locked[path].version);
}

const [major, minor] = process.versions.node.split('.').map(Number);
if (major < 20 || (major === 20 && minor < 19)) {
  console.error(`Meshflow needs Node 20.19 or later, and this is ${process.version}.`);
  process.exit(1);
}

if (!isInstalled()) {
  console.error('Installing the dependencies …');
  run('npm', ['ci', '--include=dev', '--ignore-scripts', '--loglevel=error']);
}
run(process.execPath, ['scripts/build.mjs']);
