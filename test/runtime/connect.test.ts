import { spawn } from 'node:child_process';
import { on, once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { describe, expect, it } from '@jest/globals';
import { connect } from '../../src/runtime/connect.js';
import { quietPort } from '../../src/runtime/embedded/steady-port.js';
import { readSettings, type Environment } from '../../src/runtime/settings.js';
import { isolatedEnv } from '../support/services.js';

const connectWith = async (env: Environment) => connect(readSettings({ ...(await isolatedEnv()), ...env }));

describe('connecting', () => {
  it.each([
    ['/office?', 'office'],
    ['/?', 'meshflow'],
  ])('takes the database from a URI with %s', async (path, name) => {
    const MONGODB_URI = (await isolatedEnv()).MONGODB_URI!.replace('/?', path);
    const connections = await connectWith({ MONGODB_URI, MESHFLOW_DATABASE: undefined });
    await connections.close();
    expect(connections.db.databaseName).toBe(name);
  });

  it('names the service that does not answer, and its setting, but no password', async () => {
    const nobody = `127.0.0.1:${await quietPort()}`;
    const [mongodb, temporal] = await Promise.all([
      connectWith({ MONGODB_URI: `mongodb://me:hunter2@${nobody}` }).catch((error: Error) => error.message),
      connectWith({ TEMPORAL_ADDRESS: nobody }).catch((error: Error) => error.message),
    ]);
    expect(mongodb).toMatch(/MongoDB cannot be reached.*MONGODB_URI/);
    expect(mongodb).not.toContain('hunter2');
    expect(temporal).toMatch(/Temporal cannot be reached.*TEMPORAL_ADDRESS/);
  });

  it('names a namespace that Temporal does not have', async () => {
    await expect(connectWith({ TEMPORAL_NAMESPACE: 'nowhere' })).rejects.toThrow('no namespace "nowhere"');
  });

  it('refuses a MongoDB that is not a replica set', async () => {
    const [folder, port] = [await mkdtemp(join(tmpdir(), 'meshflow-')), await quietPort()];
    const args = ['--dbpath', folder, '--port', String(port), '--nounixsocket'];
    const mongod = spawn(process.env.MESHFLOW_MONGOD_PATH!, args);
    try {
      for await (const [line] of on(createInterface(mongod.stdout), 'line')) if (/Waiting for conn/.test(line)) break;
      await expect(connectWith({ MONGODB_URI: `mongodb://127.0.0.1:${port}` })).rejects.toThrow('not a replica set');
    } finally {
      mongod.kill('SIGKILL');
      await once(mongod, 'exit');
      await rm(folder, { recursive: true });
    }
  });
});
