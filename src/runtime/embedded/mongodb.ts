import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { MongoClient, MongoServerError, type Db } from 'mongodb';
import type { Logger } from 'pino';
import type { Stoppable } from '../teardown.js';
import { LOOPBACK, steadyPort } from './steady-port.js';
import { stopRecorded, supervise } from './supervise.js';

const REPLICA_SET = 'meshflow';
/** By default 5% of the cache may be dirty, so that a small one writes the same index pages over and over in an import. */
const EVICTION =
  'eviction_dirty_target=50,eviction_dirty_trigger=70,eviction_updates_target=40,eviction_updates_trigger=60';

/** docker-compose.yml repeats these. */
export const STORAGE_FLAGS = [
  '--wiredTigerCacheSizeGB=0.5',
  `--wiredTigerEngineConfigString=log=(file_max=10MB),${EVICTION}`,
];

/** A replica set of one, since transactions need a set. Its cache is small; the system's file cache does the rest. */
export async function startMongoDb(
  command: string,
  folder: string,
  logger: Logger,
): Promise<Stoppable & { uri: string }> {
  const data = join(folder, 'data');
  await mkdir(data, { recursive: true });
  await stopRecorded(folder);
  const port = await steadyPort(join(folder, 'port'));
  const host = `${LOOPBACK}:${port}`;
  const uri = `mongodb://${host}/?directConnection=true`;
  const args = [
    ...['--dbpath', data, '--port', String(port), '--bind_ip', LOOPBACK, '--nounixsocket', '--quiet'],
    ...['--replSet', REPLICA_SET, '--oplogSize', '256', ...STORAGE_FLAGS],
    ...['--setParameter', 'diagnosticDataCollectionEnabled=false'],
    ...['--setParameter', 'shutdownTimeoutMillisForSignaledShutdown=0'],
  ];
  const isReady = async (): Promise<boolean> => {
    const client = new MongoClient(uri, { serverSelectionTimeoutMS: 1000, minHeartbeatFrequencyMS: 50 });
    const admin = client.db('admin');
    try {
      // Another instance may have taken the port in the same moment.
      const { argv } = (await admin.command({ getCmdLineOpts: 1 })) as { argv: string[] };
      return argv.includes(data) && (await becomePrimary(admin, host));
    } finally {
      await client.close();
    }
  };
  return { uri, ...(await supervise({ title: 'MongoDB', folder, command, args, isReady }, logger)) };
}

/** Takes the next step towards being primary, and says whether it is. */
async function becomePrimary(admin: Db, host: string): Promise<boolean> {
  if ((await admin.command({ hello: 1 })).isWritablePrimary) return true;
  const members = [{ _id: 0, host }];
  try {
    const { config } = (await admin.command({ replSetGetConfig: 1 })) as { config: { members: { host: string }[] } };
    // The set remembers its member's port, which another program may have taken since.
    if (config.members[0]?.host !== host) await admin.command({ replSetReconfig: { ...config, members }, force: true });
  } catch (error) {
    if (!(error instanceof MongoServerError && error.codeName === 'NotYetInitialized')) throw error;
    await admin.command({ replSetInitiate: { _id: REPLICA_SET, members } });
  }
  return false;
}
