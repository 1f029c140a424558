import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { parseArgs, promisify } from 'node:util';
import { MongoClient } from 'mongodb';
import { hasCode } from '../src/common/errors.js';
import { SEARCH_TIME_LIMIT_MS } from '../src/mesh/storage/search.js';
import { againstTheDriver } from './mesh/against-the-driver.js';
import { filledMesh, type Sized } from './mesh/filled-mesh.js';
import type { ImportFigures } from './mesh/import-rows.js';
import { MATCHES } from './mesh/sample-nodes.js';
import { race, timed } from './support/measure.js';
import { check, checkRatio, count, duration, note, section } from './support/report.js';
import { withMongoDb } from './support/services.js';

// npm run bench -- mesh [--small 10000] [--large 1000000] [--rows 100000]. A size of 0 leaves that part out.
const { values: flags } = parseArgs({
  options: {
    small: { type: 'string', default: '10000' },
    large: { type: 'string', default: '1000000' },
    rows: { type: 'string', default: '100000' },
  },
});

const SELECTIVE = [
  'namespace:Bench/Few',
  'path:Bench/Deep scope:descendants',
  'nodeType:Claim status:Open',
  'name:*quokka*',
  'wombat',
  'ynx',
  'nodeType:Claim amount:>50000',
];
const FIRST_PAGES = [
  'namespace:Bench/Claims',
  'path:Bench scope:subtree',
  'nodeType:Claim sort:amount-desc',
  'nodeType:Claim sort:status',
  'nodeType:Claim amount:>100',
  'nodeType:Claim amount:>25000 sort:amount',
];
const BROAD = ['qz', 'a', 'con', 'name:*con*', 'nodeType:Claim amount:>49500', 'nodeType:Claim sort:lossDate'];

async function fill(client: MongoClient, name: string, size: number): Promise<Sized> {
  const db = client.db(name);
  const { ms, result: mesh } = await timed(() => filledMesh(db, size));
  const { storageSize, indexSize } = await client
    .db('admin')
    .command({ fsync: 1 })
    .then(() => db.stats());
  note(`${count(size)} nodes`, `${duration(ms)}, ${count(Math.round((storageSize + indexSize) / 1e6))} MB on disk`);
  return { size, db, mesh };
}

/** The index keys and the documents that MongoDB looked at for one search, the choice of an index included. */
async function examined({ db, mesh }: Sized, query: string): Promise<string> {
  await db.command({ profile: 2 });
  await mesh.search(query, { limit: MATCHES });
  await db.command({ profile: 0 });
  const log = db.collection('system.profile');
  const sums = { _id: null, keys: { $sum: '$keysExamined' }, documents: { $sum: '$docsExamined' } };
  const total = await log.aggregate<{ keys: number; documents: number }>([{ $group: sums }]).next();
  await log.drop();
  return `${total?.keys} keys, ${total?.documents} documents`;
}

async function growth(small: Sized, large: Sized): Promise<void> {
  section(`A page of ${MATCHES}, at ${count(large.size)} nodes / at ${count(small.size)}`);
  for (const query of [...SELECTIVE, ...FIRST_PAGES]) {
    const search = async ({ mesh }: Sized) => {
      const { items, next } = await mesh.search(query, { limit: MATCHES });
      if (items.length === MATCHES && Boolean(next) === FIRST_PAGES.includes(query)) return;
      throw new Error(`${query} gave ${items.length} nodes${next ? ' and more' : ''}, which is not what was planted.`);
    };
    const times = await race(40, { small: () => search(small), large: () => search(large) });
    checkRatio(query, times.large, times.small, 3);
    note('', `${await examined(large, query)} / ${await examined(small, query)}`);
  }
}

async function broadQueries({ size, mesh }: Sized): Promise<void> {
  section(`Short, common and unindexed terms at ${count(size)} nodes (limit ${duration(SEARCH_TIME_LIMIT_MS)})`);
  for (const query of BROAD) {
    const { ms, result } = await timed(() =>
      mesh.search(query).then(
        ({ items }) => `${items.length} nodes`,
        (error: unknown) => (hasCode(error, 'too_slow') ? 'stopped with advice' : Promise.reject(error)),
      ),
    );
    check(query, `${duration(ms)}, ${result}`, ms < SEARCH_TIME_LIMIT_MS * 1.1);
  }
}

async function rowImport(uri: string, rows: number): Promise<void> {
  section('ImportRecords, from CSV into an empty mesh');
  const run = async (size: number): Promise<ImportFigures> => {
    const script = fileURLToPath(new URL('mesh/import-rows.ts', import.meta.url));
    const env = { ...process.env, MONGODB_URI: uri };
    const { stdout } = await promisify(execFile)(process.execPath, [...process.execArgv, script, String(size)], {
      env,
    });
    const figures = JSON.parse(stdout) as ImportFigures;
    if (figures.created !== size) throw new Error(`Only ${figures.created} of ${size} rows were created.`);
    return figures;
  };
  const tenth = Math.round(rows / 10);
  const [small, large] = [await run(tenth), await run(rows)];
  checkRatio(`${count(rows)} rows / ${count(tenth)}`, large.ms, small.ms, 12);
  check('Peak memory of the process', `${Math.round(large.peakBytes / 1e6)} MB (under 500)`, large.peakBytes < 500e6);
}

if (Number(flags.large) > 0) {
  await withMongoDb(async (uri) => {
    const client = await MongoClient.connect(uri, { w: 'majority', ignoreUndefined: true });
    try {
      section('Filling');
      const small = await fill(client, 'small', Number(flags.small));
      const large = await fill(client, 'large', Number(flags.large));
      await growth(small, large);
      await broadQueries(large);
      await againstTheDriver(small);
      await againstTheDriver(large);
    } finally {
      await client.close();
    }
  });
}
if (Number(flags.rows) > 0) await withMongoDb((uri) => rowImport(uri, Number(flags.rows)));
