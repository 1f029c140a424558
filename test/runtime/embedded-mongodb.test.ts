import { chmodSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { MongoClient, type Db } from 'mongodb';
import { pino } from 'pino';
import { startMongoDb } from '../../src/runtime/embedded/mongodb.js';
import { quietPort } from '../../src/runtime/embedded/steady-port.js';
import { supervise } from '../../src/runtime/embedded/supervise.js';
import { parseMark } from '../../src/runtime/processes.js';
import { until, useWorkplace } from './support.js';

const folder = join(useWorkplace().folder, 'mongodb');
const passwordFile = join(folder, 'password');
const command = process.env.MESHFLOW_MONGOD_PATH!;
const logger = pino({ level: 'error' });
const LETTER = { subject: 'Kept from before' };
const onLinux = process.platform === 'linux' ? it : it.skip;

let mongodb: Awaited<ReturnType<typeof startMongoDb>>;

const password = () => readFileSync(passwordFile, 'utf8').trim();
const modeOf = (path: string) => (statSync(path).mode & 0o777).toString(8);
const pid = () => parseMark(readFileSync(join(folder, 'pid'), 'utf8')).pid;
const uriWithoutLogin = () => mongodb.uri.replace(/\/\/.*@/, '//').replace(/&authSource=\w+/, '');
const letters = (db: Db) => db.collection('letters').find().project({ _id: 0 }).toArray();

async function using<Result>(uri: string, work: (db: Db) => Promise<Result>): Promise<Result> {
  const client = new MongoClient(uri, { minHeartbeatFrequencyMS: 50 });
  return work(client.db('meshflow')).finally(() => client.close());
}

/** Fills the folder as 0.1.0 did, and ends with a kill. */
async function storeWithoutPassword(): Promise<void> {
  const [data, port] = [join(folder, 'data'), await quietPort()];
  mkdirSync(data, { recursive: true, mode: 0o755 });
  const args = `--dbpath ${data} --port ${port} --bind_ip 127.0.0.1 --nounixsocket --replSet meshflow`.split(' ');
  const uri = `mongodb://127.0.0.1:${port}/?directConnection=true`;
  const isReady = () => using(uri, async (db) => (await db.command({ ping: 1 })).ok === 1);
  const open = await supervise({ title: 'MongoDB', folder, command, args, isReady }, logger);
  await using(uri, async (db) => {
    await db
      .admin()
      .command({ replSetInitiate: { _id: 'meshflow', members: [{ _id: 0, host: `127.0.0.1:${port}` }] } });
    await until(async () => (await db.command({ hello: 1 })).isWritablePrimary);
    await db.collection('letters').insertOne({ ...LETTER }, { writeConcern: { j: true } });
  });
  process.kill(pid(), 'SIGKILL');
  await open.stop();
}

// One folder's life: each test starts where the one before it ended.
describe('the embedded MongoDB, on a folder from before it had a password', () => {
  beforeAll(async () => {
    await storeWithoutPassword();
    // What a start leaves that is killed while it writes the password.
    writeFileSync(`${passwordFile}.draft`, '3f', { mode: 0o644 });
    process.env.GLIBC_TUNABLES = 'glibc.pthread.rseq=0:glibc.malloc.arena_max=4';
    mongodb = await startMongoDb(command, folder, logger);
  });
  afterAll(() => mongodb.stop());

  it('keeps the data, and gives it only for the password', async () => {
    expect(await using(mongodb.uri, letters)).toEqual([LETTER]);
    await expect(using(uriWithoutLogin(), letters)).rejects.toMatchObject({ codeName: 'Unauthorized' });
    await expect(using(mongodb.uri.replace(password(), 'mistyped'), letters)).rejects.toThrow('Authentication failed');
  });

  it('keeps a long password where only the owner can read it, and out of its log', () => {
    expect(password()).toMatch(/^[0-9a-f]{64}$/);
    expect([folder, passwordFile].map(modeOf)).toEqual(['700', '600']);
    expect(readFileSync(join(folder, 'log'), 'utf8')).not.toContain(password());
  });

  onLinux("runs with rseq beside the user's other tunables, and with no password on its command line", () => {
    const [commandLine, environment] = ['cmdline', 'environ'].map((name) =>
      readFileSync(`/proc/${pid()}/${name}`, 'utf8'),
    );
    expect(commandLine! + environment!).not.toContain(password());
    // glibc may end each tunable with a zero byte as it reads them.
    expect(environment).toMatch(/GLIBC_TUNABLES=glibc\.malloc\.arena_max=4.glibc\.pthread\.rseq=1\0/s);
  });

  it('is closed while it has no user, and the next start makes one, also from a copy with wide modes', async () => {
    await using(mongodb.uri, (db) => db.admin().command({ dropUser: 'meshflow' }));
    await expect(using(uriWithoutLogin(), letters)).rejects.toMatchObject({ codeName: 'Unauthorized' });
    const before = password();
    await mongodb.stop();
    for (const path of [folder, passwordFile]) chmodSync(path, 0o755);

    mongodb = await startMongoDb(command, folder, logger);
    expect(await using(mongodb.uri, letters)).toEqual([LETTER]);
    expect([password(), modeOf(folder), modeOf(passwordFile)]).toEqual([before, '700', '600']);
  });

  it('makes a new password when the file is gone, and the old one stops working', async () => {
    const old = password();
    await mongodb.stop();
    rmSync(passwordFile);

    mongodb = await startMongoDb(command, folder, logger);
    expect(await using(mongodb.uri, letters)).toEqual([LETTER]);
    await expect(using(mongodb.uri.replace(password(), old), letters)).rejects.toThrow('Authentication failed');
  });
});
