// Corrects three priorities, accepts what is proposed and sends new mail, through the model that the environment selects.
import { setTimeout as sleep } from 'node:timers/promises';
import { ADMIN } from '../src/mesh/caller.js';
import type { Run } from '../src/runs/run-schema.js';
import { rawMail } from '../test/support/work.js';
import { withOwnModel } from './support/own-model.js';
import { check, section } from './support/report.js';

const WAIT_SECONDS = 3_600;

/** The office's unwritten rule: a fault in a lift or a stairlift is High, however calmly it is told. */
const CONFIRMED = [
  ['The kitchen tap drips a little. No hurry.', 'Low'],
  ['Water is pouring through the ceiling and near the fuse box. Please come now!', 'High'],
  ['The light in the lift lobby flickers now and then. Whenever somebody is passing.', 'Low'],
  ['One ring of the hob has stopped working. Could somebody look at it this week?', 'Normal'],
];
const CORRECTED = [
  'Just to say that the lift in our block is out of order. I can take the stairs, so no rush.',
  'The lift doors do not close properly on the second floor. Could somebody look at it this week? Ingrid Halloran, flat 14',
  'Der Aufzug bleibt manchmal kurz stehen. Es eilt nicht.',
];
const AFTERWARDS = [
  ['The elevator makes a grinding noise and will not go to the top floor. Whenever convenient.', 'High'],
  ['The bathroom door handle is loose. No rush at all.', 'Low'],
];

const node = (id: string, nodeType: string, content: object) => ({
  id,
  namespace: 'Flats',
  name: id,
  nodeType,
  content,
});
const FLATS = [
  { id: 'Flats', name: 'Flats', nodeType: 'Space' },
  node('Repair', 'NodeType', {
    numbering: { field: 'reference', pattern: 'R-{number}' },
    owners: ['tenant'],
    schema: {
      type: 'object',
      required: ['description'],
      properties: {
        reference: { type: 'string', readOnly: true },
        tenant: { type: 'string' },
        description: { type: 'string' },
        priority: { enum: ['Low', 'Normal', 'High'], description: 'How soon the repair is needed' },
      },
    },
  }),
  node('Repairs', 'Instructions', {
    steps: [
      { extract: 'Flats/Repair' },
      { create: { nodeType: 'Flats/Repair', namespace: 'Flats/Jobs' } },
      { reply: 'Thank you. We have noted this as {{ created.reference }}.' },
    ],
  }),
  node('Mailbox', 'Mailbox', { address: 'office@flats.example', writes: ['Flats/Repair'] }),
  {
    ...node('repair', 'Purpose', { description: 'A tenant reports a fault.', instructions: 'Flats/Repairs' }),
    namespace: 'Flats/Purpose',
  },
];

await withOwnModel(async ({ store, mail, runs, reviews, proposals }) => {
  const admin = store.as(ADMIN);
  await admin.load(FLATS);
  let count = 0;

  async function send(body = ''): Promise<{ run: Run; path: string; priority: unknown }> {
    const raw = Buffer.from(rawMail({ from: `tenant${count++}@example.org`, subject: 'A fault', body }));
    const run = await runs.wait(ADMIN, (await mail.ingest(ADMIN, 'Flats/Mailbox', raw)).id, WAIT_SECONDS);
    const path = run.wrote[0]?.path;
    if (!path) throw new Error(`A mail left no record: ${run.summary}`);
    return { run, path, priority: (await admin.get<{ priority?: string }>(path))?.content?.priority };
  }

  const earlier = await Promise.all(CONFIRMED.map(([body]) => send(body)));
  const wrong = await Promise.all(CORRECTED.map(send));
  section('As the model read them');
  const read = earlier.map(({ priority }, index) => `${String(priority)} (${CONFIRMED[index]![1]})`);
  console.log(
    `  Confirmed: ${read.join(', ')}\n  Corrected to High: ${wrong.map(({ priority }) => String(priority)).join(', ')}`,
  );
  for (const { run } of earlier) await reviews.give(ADMIN, run.id, { verdict: 'confirm' });
  for (const { run, path } of wrong)
    await reviews.give(ADMIN, run.id, {
      verdict: 'confirm',
      corrections: [{ path, fields: { content: { priority: 'High' } } }],
    });

  while ((await proposals.list(ADMIN, {})).isLearning) await sleep(1000);
  const { items } = await proposals.list(ADMIN, { status: 'ready' });
  const dropped = (await proposals.list(ADMIN, { status: 'dropped' })).items;
  section('Proposed');
  for (const { status, where, adds, reason } of [...items, ...dropped])
    console.log(`  ${status}, for ${where}: ${adds}\n    ${reason}`);
  const [{ id, fixes, breaks, tried } = { id: '', fixes: 0, breaks: 0, tried: 0 }] = items;
  check('Proposals', String(items.length), items.length === 1);
  check('Fixes and breaks', `${fixes} and ${breaks}, of ${tried} mails`, fixes === CORRECTED.length && breaks === 0);
  if (id) await proposals.accept(ADMIN, id);
  const later = await Promise.all(AFTERWARDS.map(([body]) => send(body)));
  for (const [index, [body, priority]] of AFTERWARDS.entries())
    check(body!, `${String(later[index]!.priority)} (${priority})`, later[index]!.priority === priority);
});
