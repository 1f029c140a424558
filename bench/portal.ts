import { parseArgs } from 'node:util';
import { MongoClient, type Db } from 'mongodb';
import type { Browser, Page } from 'playwright-core';
import { newRecord, openRunCollection, type RunRecord } from '../src/runs/run-record.js';
import { launchBrowser } from '../test/support/browser.js';
import { spawnMeshflow } from '../test/support/process.js';
import { until } from '../test/support/work.js';
import { filledMesh } from './mesh/filled-mesh.js';
import { race } from './support/measure.js';
import { check, checkRatio, count, section } from './support/report.js';
import { withServices } from './support/services.js';

const { values: flags } = parseArgs({
  options: { size: { type: 'string', default: '100000' }, rounds: { type: 'string', default: '11' } },
});
const SMALL = 100;
const LARGE = Number(flags.size);
const BATCH = 5000;
const MONTH_MS = 30 * 86_400_000;
/** A server adds runs up, and tells people of them, as they come. Here a month has come at once. */
const UNSWEPT = { $or: [{ recountAt: { $exists: true } }, { tellAt: { $exists: true } }] };
const ADMIN_TOKEN = 'benchmark-token-of-enough-length';

/** The runs of a month. A tenth wait for a person, so that both sizes fill the same lists. */
function runOf(index: number, size: number): RunRecord {
  const createdAt = new Date(Date.now() - (index / size) * MONTH_MS);
  const needsPerson = index % 10 === 0;
  const path = `Bench/Rules/R${index % 20}`;
  return newRecord({
    _id: `run-${index}`,
    kind: 'mail',
    title: `Message ${index}`,
    summary: 'Thank you for your message. We have registered it.',
    sender: `sender${index % 5000}@example.com`,
    home: 'Bench',
    caller: { userId: 'Bench/Mailbox/desk' },
    engine: 'builtin',
    status: needsPerson ? 'escalated' : 'done',
    needsPerson,
    read: [{ path, key: path.toLowerCase(), version: 1 }],
    order: createdAt.getTime() * 1000,
    createdAt,
    finishedAt: new Date(createdAt.getTime() + 2000),
  });
}

async function fill(db: Db, size: number): Promise<void> {
  await filledMesh(db, size);
  for (let start = 0; start < size; start += BATCH) {
    const batch = Array.from({ length: Math.min(BATCH, size - start) }, (_, offset) => runOf(start + offset, size));
    await db.collection<RunRecord>('runs').insertMany(batch, { ordered: false });
  }
  await openRunCollection(db);
}

/** A signed-in page on a server of its own. */
async function withPortal(
  browser: Browser,
  env: Record<string, string>,
  size: number,
  work: (page: Page) => Promise<void>,
) {
  const database = `portal_${size}`;
  const mongo = await MongoClient.connect(env.MONGODB_URI!);
  await fill(mongo.db(database), size);
  const runs = mongo.db(database).collection('runs');
  const server = spawnMeshflow(['serve'], {
    env: { ...env, MESHFLOW_DATABASE: database, MESHFLOW_PORT: '0', MESHFLOW_ADMIN_TOKEN: ADMIN_TOKEN },
  });
  try {
    const page = await browser.newPage({ baseURL: await server.ready() });
    await page.request.post('/api/session', { data: { token: ADMIN_TOKEN } });
    await until(async () => (await runs.countDocuments(UNSWEPT, { limit: 1 })) === 0);
    await work(page);
  } finally {
    await Promise.all([server.stop(), mongo.close()]);
  }
}

/** From the request for the page until it shows at least `least` of `selector`, and nothing is still loading. */
async function load(page: Page, path: string, selector: string, least: number): Promise<void> {
  await page.goto(path, { waitUntil: 'commit' });
  const isShown = `document.querySelectorAll('${selector}').length >= ${least} && !document.querySelector('[aria-busy]')`;
  // Playwright's own waits poll too coarsely, or need `eval`, which the page's policy forbids.
  await page.evaluate(`new Promise((resolve, reject) => {
    setInterval(() => ${isShown} && resolve(), 5);
    setTimeout(() => reject(new Error('${path} did not load')), 30000);
  })`);
}

async function measure(small: Page, large: Page): Promise<void> {
  await load(small, '/', '.row', 30);
  const scripts = "performance.getEntriesByType('resource').filter(({ name }) => name.endsWith('.js'))";
  const bytes = await small.evaluate<number>(`${scripts}.reduce((sum, entry) => sum + entry.encodedBodySize, 0)`);
  section('The first load');
  check('compressed script', `${Math.round(bytes / 1000)} kB (under 250 kB)`, bytes > 0 && bytes < 250_000);

  section(`A page in Chromium, with ${count(LARGE)} runs and nodes against ${SMALL} (medians)`);
  const time = (...what: [path: string, selector: string, least: number]) =>
    race(Number(flags.rounds), { small: () => load(small, ...what), large: () => load(large, ...what) });
  const inbox = await time('/', '.row', 30);
  checkRatio('the inbox', inbox.large, inbox.small, 1.5);
  const listing = await time('/Bench/Claims', '.row', 50);
  checkRatio('a listing of half the nodes', listing.large, listing.small, 2);
  const charts = await time('/_charts', '.figure', 4);
  checkRatio('the charts', charts.large, charts.small, 1.5);
}

await withServices(async (env) => {
  const browser = await launchBrowser();
  await withPortal(browser, env, SMALL, (small) =>
    withPortal(browser, env, LARGE, (large) => measure(small, large)),
  ).finally(() => browser.close());
});
