// crash.test.ts runs the commands, settings and health check of `serve` and `worker`.
import { copyFileSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { MongoClient } from 'mongodb';
import { pino } from 'pino';
import which from 'which';
import { parse } from 'yaml';
import { connectMongoDb } from '../../src/runtime/connect.js';
import { RSEQ_TUNABLE, STORAGE_FLAGS } from '../../src/runtime/embedded/mongodb.js';
import { quietPort } from '../../src/runtime/embedded/steady-port.js';
import { supervise } from '../../src/runtime/embedded/supervise.js';
import { runProgram } from '../../src/runtime/processes.js';
import { readSettings } from '../../src/runtime/settings.js';
import { sharedTemporal, uniqueName } from '../support/services.js';
import { until, useWorkplace } from './support.js';

const COMPOSE = which.sync('docker-compose', { nothrow: true });
const SECRETS = ['MESHFLOW_ADMIN_TOKEN', 'POSTGRES_PASSWORD', 'MESHFLOW_SECRET_DEMO_MAIL'];

const { folder } = useWorkplace();
const { services, configs } = parse(readFileSync('docker-compose.yml', 'utf8'), { merge: true });

describe("the Compose file's MongoDB", () => {
  it('has the storage settings of the embedded one', () => {
    expect(services.mongodb.command).toEqual(expect.arrayContaining(STORAGE_FLAGS));
  });

  it('is told what keeps it from crashing on Linux 6.19', () => {
    expect([services.mongodb.environment.GLIBC_TUNABLES, RSEQ_TUNABLE]).toEqual(Array(2).fill('glibc.pthread.rseq=1'));
  });

  it('starts with its flags, and is then the replica set that MONGODB_URI names', async () => {
    const port = await quietPort();
    const here = (text: string) => text.replaceAll('mongodb:27017', `127.0.0.1:${port}`);
    // Outside a container it stays on loopback.
    const flags = services.mongodb.command.filter((flag: string) => flag !== '--bind_ip_all');
    const args = [...flags, `--port=${port}`, `--dbpath=${folder}`, '--nounixsocket'];
    const client = new MongoClient(`mongodb://127.0.0.1:${port}/?directConnection=true`);
    const isReady = async () => (await client.db().command({ ping: 1 })).ok === 1;
    const command = process.env.MESHFLOW_MONGOD_PATH!;
    const mongod = await supervise({ title: 'MongoDB', folder, command, args, isReady }, pino({ level: 'error' }));
    try {
      const replicaSet = /rs\.initiate\((.*?)\)/.exec(services.mongodb.healthcheck.test.at(-1))![1]!;
      await client.db('admin').command({ replSetInitiate: parse(here(replicaSet)) });
      await until(async () => (await client.db().command({ hello: 1 })).isWritablePrimary);
      const { mongo, db } = await connectMongoDb(
        readSettings({ MONGODB_URI: here(services.serve.environment.MONGODB_URI) }),
      );
      await mongo.close();
      expect(db.databaseName).toBe('meshflow');
    } finally {
      await client.close();
      await mongod.stop();
    }
  });
});

describe("the Compose file's Temporal", () => {
  const { temporal, 'temporal-schema': schema, 'temporal-namespace': namespace } = services;

  it("is the minor version after 0.1.0's, on the same volume, with tools of its own version", () => {
    const [, version] = /^temporalio\/server:(1\.30\.\d+)$/.exec(temporal.image)!;
    expect([schema.image, namespace.image]).toEqual(Array(2).fill(`temporalio/admin-tools:${version}`));
    expect(services.postgresql.volumes).toEqual(['postgresql:/var/lib/postgresql/data']);
  });

  it('is told to heed task priority', () => {
    const { source } = temporal.configs.find(({ target }) => target === temporal.environment.DYNAMIC_CONFIG_FILE_PATH);
    expect(parse(configs[source].content)).toEqual({ 'matching.useNewMatcher': [{ value: true }] });
  });

  it('gets its namespace with 30 days of retention, and keeps it at the next start', async () => {
    const [shell, ...args] = [...namespace.entrypoint, namespace.command[0].replaceAll('$$', '$')];
    const env = {
      PATH: `${dirname(process.env.MESHFLOW_TEMPORAL_PATH!)}:${process.env.PATH}`,
      HOME: folder,
      TEMPORAL_ADDRESS: (await sharedTemporal()).address,
      NAMESPACE: uniqueName(),
    };
    const idAfterStart = async () => {
      const { stdout } = await runProgram(shell, args, { env });
      expect(stdout).toMatch(new RegExp(`Name +${env.NAMESPACE}.*RetentionTtl +720h`, 's'));
      return /NamespaceInfo\.Id +(\S+)/.exec(stdout)![1];
    };
    expect(await idAfterStart()).toBe(await idAfterStart());
  });
});

(COMPOSE ? describe : describe.skip)('docker-compose config', () => {
  // A copy, so that the developer's own .env is not read.
  function config(secrets: string[]) {
    copyFileSync('docker-compose.yml', join(folder, 'docker-compose.yml'));
    const env = Object.fromEntries(secrets.map((name) => [name, 'a-secret-that-is-long-enough']));
    return runProgram(COMPOSE!, ['config', '--format', 'json'], { cwd: folder, env });
  }

  it('accepts the file, whose images are pinned, whose ports are on loopback and whose settings are valid', async () => {
    const resolved = JSON.parse((await config(SECRETS)).stdout).services;
    for (const { image, build, ports = [] } of Object.values<{ image?: string; build?: object; ports?: object[] }>(
      resolved,
    )) {
      if (!build) expect(image).toMatch(/:\d+\.\d+/);
      for (const port of ports) expect(port).toMatchObject({ host_ip: '127.0.0.1' });
    }
    for (const { environment } of [resolved.serve, resolved.worker]) {
      expect(readSettings(environment)).toMatchObject({ port: 4600, temporal: { address: 'temporal:7233' } });
    }
  });

  it.each(SECRETS)('has no default for %s', async (missing) => {
    await expect(config(SECRETS.filter((name) => name !== missing))).rejects.toThrow(missing);
  });
});
