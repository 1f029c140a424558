import type { Trial, TriedMail } from '../../src/learning/trials/reports.js';
import { createAll, node } from '../mesh/fixtures.js';
import { instructions, openShop, purpose, textOf, type Shop } from '../review/shop.js';
import { isSorting } from '../support/answers.js';
import type { Api } from '../support/api-client.js';
import { attachment } from '../support/containers.js';
import { hasDovecot, IMAP_PASSWORD, startDovecot } from '../support/dovecot.js';
import { multipart, part } from '../support/letter.js';
import { until, workAt } from '../support/work.js';
import { ABOUT_INVOICES, answerTo, inReplyTo, mboxOf, oldMail, SHOP, type OldMail } from './old-mail.js';

const UNTOUCHED = /^(?:trial|job|ledgers|prompts|workflow|sessions|tokens|passage|turns|.*[cC]hore|.*[lL]ease)/;

let shop: Shop;
let mailbox: string;

function trialsAt(api: Api) {
  const { json } = workAt(api);
  const add = (id: string, name: string, body: Buffer) => json(`/api/trials/${id}/files?name=${name}`, { body });
  const start = (id: string, body = {}, wait = 60): Promise<Trial> =>
    json(`/api/trials/${id}/start?wait=${wait}`, { json: body });
  async function create(mails: OldMail[], request = {}): Promise<string> {
    const { id } = await json('/api/trials', { json: { mailbox, ...request } });
    if (mails.length > 0) await add(id, 'old.mbox', mboxOf(mails));
    return id;
  }
  return {
    ...{ json, add, start, create },
    run: async (mails: OldMail[], request = {}) => start(await create(mails, request)),
    get: (id: string, wait = 0): Promise<Trial> => json(`/api/trials/${id}?wait=${wait}`),
    /** Oldest first. */
    mails: async (id: string, query = ''): Promise<TriedMail[]> =>
      (await json(`/api/trials/${id}/mails?${query}`)).items.reverse(),
  };
}
let anna: ReturnType<typeof trialsAt>;

const db = () => shop.platform.connections.db;

async function everything(pattern?: RegExp) {
  const found: Record<string, string[]> = {};
  for (const { name } of await db().listCollections().toArray()) {
    const documents = (await db().collection(name).find({}, { promoteBuffers: true }).toArray()).map((document) =>
      JSON.stringify(document, (key, value) => (value?.type === 'Buffer' ? Buffer.from(value.data).toString() : value)),
    );
    const kept = pattern ? documents.filter((text) => pattern.test(text)) : UNTOUCHED.test(name) ? [] : documents;
    if (kept.length > 0) found[name] = kept;
  }
  return found;
}

async function open(options: Parameters<typeof openShop>[0]) {
  shop = await openShop(options);
  mailbox = await shop.addMailbox({ replies: 'send' });
  anna = trialsAt(shop.users.anna);
}

describe('a trial with no model', () => {
  beforeAll(() => open({ hasModel: false, settings: { MESHFLOW_SECRET_IMAP: IMAP_PASSWORD } }));
  afterAll(() => shop.stop());

  test('shows what the rules would have done beside the answers, and leaves everything as it was', async () => {
    const order = oldMail(
      'ada@example.org',
      '',
      multipart('mixed', part('text/plain', 'I order 5 bolts.'), attachment('note.txt', 'Thanks')),
    );
    const answer = answerTo(order, 'They are on their way.');
    const large = oldMail('bob@example.org', 'I order 500 nails.');
    const mails = [
      ...[order, answer, order, large],
      oldMail('kim@shop.example', 'Can you call him?', { To: 'lee@shop.example', ...inReplyTo(large) }),
      answerTo(large, 'I will call you.', 'kim@shop.example'),
      oldMail('cy@example.org', 'I order 700 nuts.'),
      oldMail('dee@example.org', 'I order 2 nuts. It is a gift, so please wrap it.'),
      oldMail('eve@example.org', 'I am away.', { 'Auto-Submitted': 'auto-replied' }),
      oldMail('news@example.org', 'Our spring fashion has come.', {
        'List-Id': '<news.example.org>',
        Precedence: 'bulk',
      }),
      oldMail('fay@example.org', 'What is the price of wrapping?'),
      oldMail('gil@example.org', 'Lovely weather today.'),
    ];
    // A token notes its first use.
    await anna.json('/api/trials');
    await until(async () => (await everything(/lastUsed.*anna|anna.*lastUsed/)).nodes);
    const before = await everything();
    const id = await anna.create(mails);
    await anna.add(id, 'photo.png', Buffer.from('89504e470d0a1a0a', 'hex'));
    await anna.add(id, 'again.eml', large.raw);
    const trial = await anna.start(id);

    expect(trial).toMatchObject({
      ...{ status: 'done', planned: 8, tried: 8, duplicates: 2, own: 3, costUsd: 0 },
      counts: { handled: 2, handedOver: 2, setAside: 2, noPurpose: 1, unknown: 1 },
      skipped: {
        count: 1,
        items: [{ name: 'photo.png', reason: expect.stringMatching(/cannot be read as an email/) }],
      },
      findings: {
        answered: 2,
        medianAnswerSeconds: 600,
        ungrouped: 1,
        purposes: [{ purpose: 'order', handled: 2, handedOver: 2 }],
      },
    });
    expect(trial.findings!.reasons[0]).toEqual({ outcome: 'handedOver', reason: '… is too many.', count: 2 });
    const [first, second, , gift, , , price] = await anna.mails(id);
    expect(first).toMatchObject({
      records: [{ created: true, values: { item: 'bolts', quantity: 5, number: 'O-0001' } }],
      replies: [expect.stringContaining('for 5 bolts')],
      answers: [{ from: SHOP, text: expect.stringContaining('on their way'), afterSeconds: 600 }],
    });
    expect(second).toMatchObject({
      reason: expect.stringContaining('500 is too many.'),
      answers: [{ from: 'kim@shop.example' }],
    });
    expect(gift!.calls).toEqual([expect.stringMatching(/^Wrap /)]);
    expect(price!.reason).toMatch(/needs an answer from Wrap/);
    expect([shop.wrapped, shop.smtp.received]).toEqual([[], []]);
    expect(await everything()).toEqual(before);
  });

  test('a follow-up has its thread, and the limit takes the newest', async () => {
    const first = oldMail('hal@example.org', 'I order bolts.');
    const question = answerTo(first, 'How many?');
    const second = oldMail(first.from, 'How many: 7', inReplyTo(first, question));
    const stranger = oldMail('ivy@example.org', 'I order 3 nuts.', inReplyTo(first));
    const { id } = await anna.run([stranger, second, question, first]);
    expect(await anna.mails(id)).toMatchObject([
      { replies: [expect.stringContaining('We still need')] },
      { outcome: 'handled', records: [{ values: { item: 'bolts', quantity: 7 } }] },
      { outcome: 'handedOver', reason: expect.stringContaining('another address began') },
    ]);
    const limited = await anna.run([stranger, second, question, first], { limit: 1 });
    expect([limited.older, (await anna.mails(limited.id)).map(({ from }) => from)]).toEqual([2, [stranger.from]]);
  });

  test('a group becomes a purpose that hands over, and erasure takes a sender out of it', async () => {
    const mails = ABOUT_INVOICES.map((text, index) =>
      oldMail(`zed${index}@example.org`, `Hello,\n\n${text}\n\nRegards\nZed Quill`),
    );
    const { id, findings } = await anna.run([...mails, answerTo(mails[0]!, 'Here it is, Zed.')]);
    const [group] = findings!.groups;
    expect(group).toMatchObject({ number: 1, count: 4, draft: { name: expect.stringMatching(/invoice/i) } });
    expect(group!.draft.examples.sort()).toEqual([...ABOUT_INVOICES].sort());
    expect(JSON.stringify(group!.draft)).not.toMatch(/zed|quill/i);

    const teach = (json: object) => shop.users.anna(`/api/trials/${id}/groups/1/purpose`, { json });
    const made = await (await teach({ name: 'Invoice {{ copy }}' })).json();
    expect(await shop.node(made.purpose)).toMatchObject({
      lastModifiedBy: 'anna',
      content: { instructions: made.instructions },
    });
    expect((await teach({ name: 'Invoice copy' })).status).toBe(409);
    const again = await anna.start(id);
    expect([again.before!.noPurpose, again.findings!.reasons]).toEqual([
      4,
      [{ outcome: 'handedOver', reason: 'Invoice {{ copy }}. There are no steps for this yet.', count: 4 }],
    ]);

    await shop.json('/api/erasures', { json: { sender: 'Zed0@example.org' } });
    expect((await anna.get(id)).tried).toBe(3);
    expect(await everything(/zed0|Here it is/i)).toEqual({});
    await anna.json(`/api/trials/${id}`, { method: 'DELETE' });
    expect(await everything(/Quill/)).toEqual({});
  });

  test("a report is its starter's and admin's, and withholds what its reader may not read", async () => {
    await createAll(
      shop.admin,
      instructions('discount', [{ escalate: 'The secret rate is seven.' }]),
      purpose('discount', 'May I have a discount?'),
    );
    const { id } = await anna.run([oldMail('jo@example.org', 'May I have a discount?')]);
    expect((await shop.users.ben(`/api/trials/${id}`)).status).toBe(404);
    expect((await shop.users.vera('/api/trials', { json: { mailbox } })).status).toBe(403);
    expect(JSON.stringify(await anna.get(id))).toContain('secret');

    await shop.admin.create(node('Shop/Rules/discount/_Policy', 'PartitionAccessPolicy', { breaksInheritance: true }));
    const [report, mails] = [await anna.get(id), await anna.mails(id)];
    expect([report.counts.handedOver, report.findings!.withheld, mails[0]!.isWithheld]).toEqual([1, 1, true]);
    expect(JSON.stringify([report, mails])).not.toMatch(/secret|"discount"/);
    expect(JSON.stringify(await shop.json(`/api/trials/${id}`))).toContain('secret');
  });

  (hasDovecot ? test : test.skip)('the last days of a mailbox are read, and no flag changes', async () => {
    const dovecot = await startDovecot();
    try {
      const [fresh, moved] = [
        oldMail('kay@example.org', 'I order 4 nuts.'),
        oldMail('lou@example.org', 'I order 6 nails.'),
      ];
      await dovecot.withClient('past', async (client) => {
        for (const name of ['Done', 'Outbox']) await client.mailboxCreate(name);
        await client.append(
          'INBOX',
          oldMail('old@example.org', 'I order 1 nuts.').raw,
          [],
          new Date(Date.now() - 40 * 86_400_000),
        );
        await client.append('INBOX', fresh.raw);
        await client.append('INBOX', 'no mail at all');
        await client.append('Done', moved.raw);
        await client.append('Outbox', answerTo(moved, 'Thank you.', 'team@elsewhere.example').raw);
      });
      const flags = () =>
        dovecot.withClient('past', async (client) => {
          const all = [];
          for (const name of ['INBOX', 'Done', 'Outbox']) {
            await client.mailboxOpen(name, { readOnly: true });
            all.push(
              (await client.fetchAll('1:*', { flags: true })).map(({ uid, flags }) => [uid, flags!.has('\\Seen')]),
            );
          }
          return all;
        });
      const before = await flags();
      const imap = { ...dovecot.settings('past'), moveTo: 'Done', sentFolder: 'Outbox', since: '2999-01-01' };
      const trial = await anna.run([], { mailbox: await shop.addMailbox({ imap }), days: 30 });
      expect(trial).toMatchObject({
        tried: 2,
        counts: { handled: 2 },
        findings: { answered: 1 },
        skipped: { items: [{ name: 'INBOX, UID 3' }] },
      });
      expect(await flags()).toEqual(before);
      expect(await (await shop.users.anna('/api/trials', { json: { mailbox, days: 3 } })).text()).toMatch(
        /is not connected/,
      );
    } finally {
      await dovecot.stop();
    }
  });

  // These come last, since a trial goes gently once there has been live mail.
  test('a mail that comes in after its trial is handled as new, and a later trial does not meet its record', async () => {
    const order = oldMail('max@example.org', 'I order 5 bolts.');
    const { id } = await anna.run([order]);
    const live = await shop.postRaw(order.raw, 60, mailbox);
    expect((await shop.node(live.wrote[0]!.path)).content.number).toBe('O-0001');
    await anna.start(id);
    expect(await anna.mails(id)).toMatchObject([{ wasHandled: true, records: [{ values: { number: 'O-0001' } }] }]);
    expect((await shop.json('/api/runs')).items).toHaveLength(1);
  });

  test('mail that was erased does not come back with an archive', async () => {
    const mail = oldMail('gone@example.org', 'Where is my parcel?');
    await shop.postRaw(mail.raw, 60, mailbox);
    await shop.json('/api/erasures', { json: { sender: mail.from } });
    expect(await anna.run([mail])).toMatchObject({ status: 'done', tried: 0, messages: 0, skipped: { count: 1 } });
  });
});

describe('a trial with a model', () => {
  const orders = (count: number) =>
    Array.from({ length: count }, (_, index) => oldMail(`m${index}@example.org`, `I order ${index + 1} nuts.`));
  beforeAll(() => open({}));
  afterAll(() => shop.stop());

  test('has an estimate, and keeps to its budget', async () => {
    const id = await anna.create(orders(3));
    const ready = await anna.get(id);
    const full = await anna.start(id);
    expect([ready.status, ready.planned, full.counts.handled]).toEqual(['ready', 3, 3]);
    expect(Math.min(ready.estimatedCostUsd!, full.costUsd)).toBeGreaterThan(0);
    const poor = await anna.start(id, { budgetUsd: 0.0001 });
    expect(poor).toMatchObject({
      costUsd: 0,
      findings: { reasons: [{ count: 3, reason: expect.stringContaining("trial's budget") }] },
    });
  });

  test('can be stopped while the model is silent, and keeps what it has tried', async () => {
    let release = () => {};
    const silence = new Promise<undefined>((resolve) => (release = () => resolve(undefined)));
    shop.model.answer = (request) =>
      isSorting(request) && !textOf(request).includes('order 1 nuts') ? silence : undefined;
    const { id } = await anna.start(await anna.create(orders(12)), {}, 0);
    await until(async () => (await anna.get(id)).tried === 1);
    await anna.json(`/api/trials/${id}/stop`, { json: {} });
    expect(await anna.get(id, 60)).toMatchObject({ status: 'stopped', planned: 12, tried: 1, counts: { handled: 1 } });
    release();
    expect(await Promise.all(['runs', 'viewCommits'].map((name) => db().collection(name).countDocuments()))).toEqual([
      0, 0,
    ]);
  });
});
