import { readdirSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { pino } from 'pino';
import { ADMIN } from '../../src/mesh/caller.js';
import { readFolder } from '../../src/mesh/folder/index.js';
import { pathOf } from '../../src/mesh/folder/node-file.js';
import { handleSamples } from '../../src/runtime/content/samples.js';
import { loadSeeds } from '../../src/runtime/content/seeds.js';
import { packagePath } from '../../src/runtime/package-path.js';
import { readSettings } from '../../src/runtime/settings.js';
import { startServerOnly, type Serving } from '../../src/runtime/start.js';
import { spawnMeshflow } from '../support/process.js';
import { isolatedEnv, TEST_ADMIN_TOKEN } from '../support/services.js';

describe('a database that `serve` starts first', () => {
  const logger = pino({ level: 'error' });
  let serving: Serving;

  async function pathsOf(query: string): Promise<string[]> {
    const { items } = await serving.platform.store.as(ADMIN).search(query, { limit: 200 });
    return items.map(({ path }) => path).sort();
  }
  async function seedsPresent(): Promise<string[]> {
    const seeds: string[] = [];
    for await (const item of readFolder('seeds')) if (item.kind === 'node') seeds.push(pathOf(item.node));
    return (await pathsOf('scope:descendants')).filter((path) => seeds.includes(path));
  }
  const agents = readdirSync('seeds/Agent').map((file) => `Agent/${file.replace('.md', '')}`);

  beforeAll(
    async () => void (serving = await startServerOnly({ settings: readSettings(await isolatedEnv()), logger })),
  );
  afterAll(() => serving.stop());

  it('has the general agents and the manual, and no example', async () => {
    expect(await seedsPresent()).toEqual(agents);
    expect(await pathsOf('namespace:Doc')).toContain('Doc/operations');
  });

  it('gets neither examples nor sample mail from a later `up`', async () => {
    const { platform } = serving;
    await loadSeeds({ store: platform.store, db: platform.connections.db, logger });
    expect((await handleSamples(platform, { wanted: true }).next()).done).toBe(true);
    expect(await seedsPresent()).toEqual(agents);
  });

  it('gets the examples from `meshflow import seeds --access`', async () => {
    const env = { MESHFLOW_URL: serving.url, MESHFLOW_TOKEN: TEST_ADMIN_TOKEN };
    const { stdout } = await spawnMeshflow(['import', 'seeds', '--access', '--json'], { env, cwd: packagePath('.') })
      .exited;
    expect(JSON.parse(stdout)).toMatchObject({ unchanged: agents.length, updated: 0, skipped: 0 });
    expect(await pathsOf('nodeType:Mailbox')).toEqual([
      'Homes/Mailbox/repairs',
      'Insurance/Mailbox/claims',
      'Payables/Mailbox/invoices',
    ]);
  });
});
