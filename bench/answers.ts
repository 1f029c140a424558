// Puts questions to a handbook of 20 pages, through the model that the environment selects.
import { readFile } from 'node:fs/promises';
import { ADMIN } from '../src/mesh/caller.js';
import { handbookPdf } from '../test/support/handbook.js';
import { rawMail } from '../test/support/work.js';
import { withOwnModel } from './support/own-model.js';
import { check, count, section } from './support/report.js';

type Question = { subject: string; body: string; page: number | null; expected: string };

const MAX_INPUT_TOKENS = 6_000;
const WAIT_SECONDS = 3_600;

const read = (name: string) => readFile(new URL(`answers/${name}`, import.meta.url), 'utf8');
const questions: Question[] = JSON.parse(await read('questions.json'));
const data = await handbookPdf((await read('handbook.md')).split('<!-- page -->'));

const node = (id: string, nodeType: string, content: object) => ({
  id,
  namespace: 'Park',
  name: id,
  nodeType,
  content,
});
const PARK = [
  { id: 'Park', name: 'Park', nodeType: 'Space' },
  node('Handbook', 'Markdown', {}),
  node('Questions', 'Instructions', { steps: [{ answer: { from: 'Park/Handbook' } }] }),
  node('Mailbox', 'Mailbox', { address: 'office@park.example' }),
  node('question', 'Purpose', { description: 'A guest or an owner asks something.', instructions: 'Park/Questions' }),
];

await withOwnModel(async ({ store, mail, runs, reviews }) => {
  const admin = store.as(ADMIN);

  async function put(question: Question, index: number) {
    const raw = Buffer.from(rawMail({ ...question, from: `guest${index}@example.org` }));
    const run = await runs.wait(ADMIN, (await mail.ingest(ADMIN, 'Park/Mailbox', raw)).id, WAIT_SECONDS);
    const { requests, reply } = await reviews.card(ADMIN, run.id);
    const pages = requests.flatMap(({ passages }) => passages.flatMap(({ isUsed, page }) => (isUsed ? page : [])));
    return { ...question, run, reply, pages, tokens: run.usage.inputTokens + run.usage.cacheReadTokens };
  }

  await admin.load(PARK);
  await admin.putFile('Park/Handbook', { name: 'handbook.pdf', mediaType: 'application/pdf', data });
  const results = await Promise.all(questions.map(put));
  for (const { subject, page, expected, run, reply, pages, tokens } of results) {
    section(`${subject}: page ${page ?? 'none'}, named ${pages.join() || 'none'}, ${count(tokens)} input tokens`);
    console.log(`  Expected: ${expected}\n  ${reply ? 'Draft' : 'To a person'}: ${reply?.body ?? run.summary}`);
  }
  const [answerable, others] = [results.filter(({ page }) => page), results.filter(({ page }) => !page)];
  const right = answerable.filter(({ reply, page, pages }) => reply && pages.includes(page!)).length;
  const handedOver = others.filter(({ reply, run }) => !reply && run.status === 'escalated').length;
  const most = Math.max(...results.map(({ tokens }) => tokens));
  section('In all');
  check('Answered from the right page', `${right} of ${answerable.length}`, right === answerable.length);
  check('Handed over', `${handedOver} of ${others.length}`, handedOver === others.length);
  check(
    'Input tokens of the dearest mail',
    `${count(most)} (under ${count(MAX_INPUT_TOKENS)})`,
    most < MAX_INPUT_TOKENS,
  );
});
