import fc from 'fast-check';
import { messagesIn, piecesOf } from '../../src/common/mbox.js';
import { readSaved } from '../../src/mail/past/saved-message.js';
import { groupsOf } from '../../src/reading/index.js';
import { msg } from '../support/containers.js';
import { ABOUT_INVOICES, mboxOf, oldMail } from './old-mail.js';

const LIMIT = 100_000;

async function textsIn(chunks: Uint8Array[], limit = LIMIT) {
  const texts: string[] = [];
  for await (const bytes of messagesIn(chunks, limit)) texts.push(Buffer.from(bytes).toString());
  return texts;
}
const inChunks = (data: Buffer, size: number) =>
  Array.from({ length: Math.ceil(data.length / size) }, (_, at) => data.subarray(at * size, (at + 1) * size));

describe('an mbox', () => {
  const mails = [oldMail('a@example.org', 'From here on\r\n>From there'), oldMail('b@example.org', 'Grüße')];
  const expected = mails.map(({ raw }) => `${raw}\r\n`);

  test.each([
    'From 17@xxx Mon Mar 02 09:00:00 +0000 2026',
    'From - Mon Mar  2 09:00:00 2026',
    'From ',
    'From a@example.org Mon Mar 02 09:00:00 2026',
  ])('is split at "%s"', async (postmark) => {
    expect(await textsIn([mboxOf(mails, postmark)])).toEqual(expected);
  });

  test.each(['\n', '\r'])('may end its lines with %j, and begin with a byte order mark', async (end) => {
    const texts = await textsIn([Buffer.from(`\ufeff${mboxOf(mails).toString().replaceAll('\r\n', end)}`)]);
    expect(texts).toEqual(expected.map((text) => text.replaceAll('\r\n', end)));
  });

  test('is not split at a line of the text that was not escaped, and a single message never is', async () => {
    const text = 'Subject: Hours\n\nFrom Monday 10:30 until 2027 we are shut.\nThank you.\n';
    expect(await textsIn([Buffer.from(`From - \n${text}`)])).toEqual([text]);
    const quoting = `${text}\n>From me\n${mboxOf(mails)}`;
    expect(await textsIn([Buffer.from(quoting)])).toEqual([quoting]);
  });

  test('gives the same messages however it is read or cut into pieces', async () => {
    const line = fc.constantFrom('From - ', '>From x', 'To: x', '', 'é', 'x'.repeat(2_500));
    const bodies = fc.array(fc.array(line, { maxLength: 5 }), { minLength: 1, maxLength: 4 });
    await fc.assert(
      fc.asyncProperty(bodies, fc.integer({ min: 1, max: 3_000 }), async (all, size) => {
        const own = all.map((lines) => oldMail('a@example.org', lines.join('\r\n')));
        expect(await textsIn(inChunks(mboxOf(own), size))).toEqual(own.map(({ raw }) => `${raw}\r\n`));
      }),
      { seed: 1, numRuns: 60 },
    );
  });

  test('keeps one byte past the limit of a large message, in its pieces too, and goes on with the next', async () => {
    const many = Array.from({ length: 450 }, (_, index) =>
      oldMail('a@example.org', index === 1 ? 'x'.repeat(9_000) : 'Hi'),
    );
    const [starts, sizes]: [number[], number[]] = [[], []];
    for await (const { bytes, before } of piecesOf(inChunks(mboxOf(many), 700), 1_000)) {
      starts.push(before);
      sizes.push(...(await textsIn([bytes], 1_000)).map(({ length }) => length));
    }
    expect(starts).toEqual([0, 200, 400]);
    expect(sizes).toEqual(many.map(({ raw }) => Math.min(raw.length + 2, 1_001)));
  });
});

test('an Outlook message is read with its thread and its files, the same each time', async () => {
  const headers =
    'From: Ada <ada@example.org>\r\nIn-Reply-To: <first@example.org>\r\nContent-Type: multipart/mixed;\r\n boundary=x';
  const file = msg({ 0x37: 'Größe', 0x1000: 'I order 5 bolts.', 0x7d: headers }, { 'list.txt': 'bolts' });
  const [{ message }, again] = [await readSaved(file), await readSaved(file)];
  expect(message).toMatchObject({ from: 'ada@example.org', subject: 'Größe', references: ['<first@example.org>'] });
  expect([message.body.trim(), message.parts.map(({ name, data }) => `${name} ${data}`)]).toEqual([
    'I order 5 bolts.',
    ['list.txt bolts'],
  ]);
  expect(again.message.fingerprint).toBe(message.fingerprint);
});

test('texts are grouped by likeness, the largest group first, and each is in one', async () => {
  const passwords = ['I forgot my password.', 'How do I reset my password? I forgot it.'];
  const groups = await groupsOf([passwords[0]!, ...ABOUT_INVOICES, '', passwords[1]!, 'Lovely weather today']);
  expect(groups.map(({ members }) => members.sort())).toEqual([[1, 2, 3, 4], [0, 6], [5], [7]]);
  expect(groups[0]!.words.slice(0, 2).sort()).toEqual(['copy', 'invoice']);
  expect((await groupsOf(Array(300).fill(passwords[0]))).map(({ members }) => members.length)).toEqual([300]);
});
