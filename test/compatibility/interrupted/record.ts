// Stops the runs of release 0.1.0 at chosen steps, and keeps the database as a crash would leave it.
// Copy this folder into a built checkout of that release, and run there:
//   npx tsx test/compatibility/interrupted/record.ts engine|model DATA_FOLDER FIXTURE
import { writeFileSync } from 'node:fs';
import { brotliCompressSync, constants } from 'node:zlib';
import { Collection } from 'mongodb';
import { createLogger } from '../../../src/runtime/logger.js';
import { readSettings } from '../../../src/runtime/settings.js';
import { startEverything } from '../../../src/runtime/start.js';
import { asksPurpose, choose, startAnthropic } from '../../support/anthropic.js';
import { apiAt } from '../../support/api-client.js';
import { reportOf } from '../../support/claims.js';
import { startSmtp } from '../../support/smtp.js';
import { CLAIMS_MAILBOX, until, workAt, type Letter } from '../../support/work.js';
import { dumpDatabase } from '../dump.js';
import { lineFor, payTool, type Interrupted } from './cast.js';

type Halt = (step: { shown?; data? }) => boolean;

const [kind, dataFolder, fixture] = process.argv.slice(2) as [string, string, string];
const [runs, paid]: [Interrupted['runs'], string[]] = [{}, []];
const smtp = await startSmtp({ onMessage: ({ email }) => (email.subject?.includes('refused') ? 550 : 'accept') });
const model = await startAnthropic((request) => (asksPurpose(request) ? choose('claim') : lineFor(request)));
const env = {
  MESHFLOW_PORT: '0',
  ...(kind === 'model' && { ANTHROPIC_BASE_URL: model.url, ANTHROPIC_API_KEY: 'any' }),
};
const { platform, url, adminToken } = await startEverything({
  ...{ settings: readSettings(env), logger: createLogger('error') },
  ...{ dataFolder, tools: [payTool(paid)], report: console.error },
});
const { db } = platform.connections;
const work = workAt(apiAt(url, adminToken));

// A run halts where its step would be stored, so what the step did is done and not on record.
const [halts, halted] = [new Map<string, Halt>(), new Set<string>()];
const { insertOne } = Collection.prototype;
Collection.prototype.insertOne = async function (document, options) {
  const run = this.collectionName === 'steps' && (await db.collection('runs').findOne({ _id: document.runId }));
  const name = run && [...halts.keys()].find((words) => run.title.endsWith(words));
  if (!name || !halts.get(name)!(JSON.parse(document.body))) return insertOne.call(this, document, options);
  halted.add(name);
  return new Promise(() => undefined);
};
const before =
  (tool: string): Halt =>
  ({ data }) =>
    data.answer?.calls?.some(({ name }) => name === tool);
const within =
  (tool: string): Halt =>
  ({ shown }) =>
    shown?.tool === tool;
const atTheEnd: Halt = ({ data }) => data.answer?.outcome === 'finished';

async function begin(name: string, halt: Halt | undefined, start: (wait: number) => Promise<{ id: string }>) {
  if (halt) halts.set(name, halt);
  runs[name] = (await start(halt ? 0 : 60)).id;
  if (halt) await until(() => halted.has(name));
}

let senders = 0;
async function mail(name: string, mailbox: string, halt?: Halt, more: Partial<Letter> = {}) {
  const letter = { ...(await reportOf(work, ++senders)), subject: `Storm damage: ${name}`, ...more };
  await begin(name, halt, (wait) => work.post(letter, wait, `Insurance/Mailbox/${mailbox}`));
  return letter;
}

const task = (name: string, agentName: string, halt?: Halt, command = '') =>
  begin(name, halt, (wait) => work.start({ task: command + name, agentName, contextPath: 'Lab' }, wait));

async function setUp() {
  const { content } = await work.node(CLAIMS_MAILBOX);
  const mailboxes = {
    drafts: {},
    sends: { replies: 'send' },
    approves: { replies: 'approve' },
    guarded: { approve: [{ tool: 'Create' }] },
  };
  for (const [name, own] of Object.entries(mailboxes)) {
    const mailbox = { ...content, address: `${name}@insurer.example`, smtp: smtp.settings, ...own };
    await work.put(`Insurance/Mailbox/${name}`, { name, nodeType: 'Mailbox', content: mailbox });
  }
  await work.put('Lab', { name: 'Lab', nodeType: 'Space' });
  const properties = { number: { type: 'string' }, about: { type: 'string' }, amount: { type: 'number' } };
  const type = { schema: { type: 'object', properties }, numbering: { field: 'number', pattern: 'N-{number}' } };
  await work.put('Lab/Note', { name: 'Note', nodeType: 'NodeType', content: type });
  const agents = {
    Payer: {},
    Brief: { maxTurns: 1 },
    Careful: { approve: [{ tool: 'Create', when: 'amount:>100' }, { tool: 'Pay' }] },
    Lead: { delegations: [{ agentPath: 'Agent/Worker' }, { agentPath: 'Lab/Agent/Careful' }] },
  };
  for (const [name, own] of Object.entries(agents)) {
    const agent = { plugins: ['Mesh', 'Pay'], instructions: 'Work.', ...own };
    await work.put(`Lab/Agent/${name}`, { name, nodeType: 'Agent', content: agent });
  }
}

async function withEngine() {
  const first = await mail('before its record', 'drafts', before('Create'));
  const later = { ...first, subject: 'Storm damage: queued', body: first.body.replace('3 June', '9 June') };
  runs.queued = (await work.post(later, 0, 'Insurance/Mailbox/drafts')).id;
  await mail('in its write', 'drafts', within('Create'));
  await mail('after its record', 'drafts', before('Reply'));
  await mail('in its draft', 'drafts', within('Reply'));
  await mail('before sending', 'sends', within('Reply'));
  await mail('after sending', 'sends', atTheEnd);
  await mail('refused by the server', 'sends');
  await mail('call to approve', 'guarded');
  for (const verdict of ['approve', 'reject', 'correct']) await mail(`reply to ${verdict}`, 'approves');
  for (const act of ['send', 'discard']) await mail(`draft to ${act}`, 'drafts');
  await mail('asks for the date', 'drafts', undefined, {
    body: `I want to make a claim. A branch fell in the storm and did a lot of damage. My policy is POL-2026-${9001 + senders}.`,
  });
  await mail('cancelled', 'drafts', before('Reply'));
  await work.json(`/api/runs/${runs.cancelled}/cancel`, { json: {} });

  const steps = [
    { set: { about: '{{ arguments }}' } },
    { create: { nodeType: 'Lab/Note', namespace: 'Lab' } },
    { call: { tool: 'Pay', arguments: { what: '{{ about }}' }, as: 'payment' } },
    { call: { tool: 'Patch', arguments: { path: '{{ created.path }}', fields: { name: '{{ payment.receipt }}' } } } },
    { reply: '{{ created.number }} is paid with {{ payment.receipt }}.' },
  ];
  await work.put('Lab/Skill/pay', { name: 'Pay', nodeType: 'Skill', content: { instructions: 'Pay.', steps } });
  await task('payment to approve', 'Careful', undefined, '/pay ');
  await task('in its payment', 'Payer', within('Pay'), '/pay ');
  await task('after its payment', 'Payer', before('Patch'), '/pay ');

  const body = 'Policy number,Loss date,Description\nPOL-2026-9001,2026-02-01,Hail dented the roof\n';
  await work.json('/api/content/Insurance/Claims/content/list.csv', { method: 'PUT', body });
  const request = { task: '/import Insurance/Claims/content/list.csv', contextPath: 'Insurance/Claims' };
  await begin('list.csv', within('ImportRecords'), (wait) => work.start(request, wait));
  await until(() => db.collection('runs').findOne({ kind: 'afterImport', status: 'done' }));
}

async function withModel() {
  await mail('cue-filed', 'sends', before('Reply'));
  await mail('cue-undecided', 'guarded');
  await mail('cue-answered', 'drafts', within('Escalate'));
  await task('cue-writing', 'Worker', within('Create'));
  await task('cue-paying', 'Payer', within('Pay'));
  await task('cue-paid', 'Payer', atTheEnd);
  await task('cue-limited', 'Brief');

  halts.set('cue-slow', atTheEnd);
  runs['cue-lead'] = (await work.start({ task: 'cue-lead', agentName: 'Lead', contextPath: 'Lab' }, 0)).id;
  for (const [title, status] of Object.entries({ 'cue-quick': 'done', 'cue-large': 'waiting', 'cue-slow': 'running' }))
    runs[title] = String((await until(() => db.collection('runs').findOne({ title, status })))._id);
  await until(() => halted.has('cue-slow'));

  await task('cue-chat', 'Assistant', atTheEnd);
  await work.start({ task: 'And another thing.', threadPath: (await work.run(runs['cue-chat']!, 0)).thread }, 0);
}

await setUp();
await (kind === 'model' ? withModel() : withEngine());
const sent = smtp.received.map(({ email }) => email.subject ?? '');
const recorded: Interrupted = { database: await dumpDatabase(db), runs, smtpPort: smtp.settings.port, sent, paid };
const packing = { params: { [constants.BROTLI_PARAM_QUALITY]: 9, [constants.BROTLI_PARAM_LGWIN]: 24 } };
writeFileSync(fixture, brotliCompressSync(JSON.stringify(recorded), packing));
process.kill(process.pid, 'SIGKILL');
