import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from '@jest/globals';
import { packagePath } from '../src/runtime/package-path.js';
import { useWorkplace } from './runtime/support.js';
import { spawnNode } from './support/process.js';
import { isolatedEnv } from './support/services.js';

const { folder } = useWorkplace();
const node = async (args: string[], env = {}) => spawnNode(args, { cwd: folder, env }).exited;

describe("the manual's program, which imports the package and adds a tool", () => {
  beforeAll(async () => {
    const example = /```ts\n(.*?)```/s.exec(readFileSync('docs/operations.md', 'utf8'))![1]!;
    writeFileSync(join(folder, 'program.mts'), example);
    mkdirSync(join(folder, 'node_modules'));
    symlinkSync(packagePath(''), join(folder, 'node_modules/meshflow'));
    symlinkSync(packagePath('node_modules/@types'), join(folder, 'node_modules/@types'));
    expect(await node([packagePath('scripts/build.mjs'), '--declarations'])).toMatchObject({ code: 0 });
  });

  it('type-checks, runs, and ends by itself', async () => {
    const options = '--strict --skipLibCheck --module nodenext --target es2023 --types node'.split(' ');
    const compiled = await node([packagePath('node_modules/typescript/bin/tsc'), ...options, 'program.mts']);
    expect(compiled).toMatchObject({ code: 0, stdout: '' });
    const ran = await node(['program.mjs'], await isolatedEnv());
    expect(ran).toMatchObject({ code: 0, stdout: '{"text":"2 words","isError":false}\n' });
  });
});
