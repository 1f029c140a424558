import { afterAll, beforeAll, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { pino } from 'pino';
import { mailKeys, mailKeysAround } from '../../../src/mesh/storage/mail-keys.js';
import { toDocument } from '../../../src/mesh/storage/node-document.js';
import { searchKeys } from '../../../src/runtime/migrations/search-keys.js';
import { openTestMesh, type TestMesh } from '../../support/mesh.js';
import { node as input, pathsOf, times } from '../fixtures.js';
import { bothEngines, node } from '../query/both-engines.js';

const COUNT = 1200;
let mesh: TestMesh;

const content = (n: number) => ({
  from: `writer${n}@example.org`,
  subject: n === 7 ? 'Überschwemmung' : 'A question',
  body: n === 7 ? 'Ein Hagelschaden am Dach' : 'Please send the form',
  threadPath: `Desk/_Thread/thread${n}`,
  internetMessageId: `<message${n}@relay.example>`,
});

beforeAll(async () => {
  mesh = await openTestMesh({ builtInTypes: [{ id: 'Email', content: {} }] });
  await mesh.admin.load(times(COUNT, (n) => input(`Desk/_Email/m${n}`, 'Email', content(n))));
});
afterAll(() => mesh.close());

it('any three letters or more of a word lead to one of its keys', () => {
  const word = fc.string({ unit: fc.constantFrom(...'ab0z9-é語'), minLength: 3, maxLength: 14 });
  fc.assert(
    fc.property(word, fc.nat(), fc.nat(), (text, from, length) => {
      const start = from % (text.length - 2);
      const around = new Set(mailKeysAround(text.slice(start, start + 3 + (length % 9))));
      return [...mailKeys([text])].some((key) => around.has(key));
    }),
    { seed: 7, numRuns: 1000 },
  );
});

it('ids and paths of a mail make no keys of words, however long they are', () => {
  const keysWith = (id: string) =>
    toDocument(node(`Desk/_Email/${id}`, { name: 'A', nodeType: 'Email', content: { threadPath: id } })).keys;
  expect(keysWith('0123456789abcdefghijklmnopqrstuvwxyz')).toHaveLength(keysWith('m').length);
});

it('free text finds what people wrote, and the rest is found by its field', async () => {
  const search = await bothEngines(mesh.db, [
    node('Desk/_Email/mail7', { name: 'A', nodeType: 'Email', content: content(7) }),
  ]);
  const finds = async (terms: string) => (await search(`nodeType:Email ${terms}`)).paths.length === 1;
  for (const terms of ['schaden', 'writer7', 'internetMessageId:*relay*', 'id:*ail7', 'path:*mail7']) {
    expect([terms, await finds(terms)]).toEqual([terms, true]);
  }
  expect([await finds('relay'), await finds('mail7')]).toEqual([false, false]);
});

it.each([
  'nodeType:Email schaden',
  'nodeType:Email dach',
  'nodeType:Email gel',
  'nodeType:Email subject:*schwemm*',
  'nodeType:Email from:writer7@example.org',
  'nodeType:Email writer7@',
  'namespace:Desk/_Email threadPath:Desk/_Thread/thread7',
])('%s reads few of the mails', async (query) => {
  await mesh.db.command({ profile: 2 });
  expect(await pathsOf(mesh.admin, query)).toEqual(['Desk/_Email/m7']);
  await mesh.db.command({ profile: 0 });
  const log = mesh.db.collection<{ docsExamined?: number }>('system.profile');
  const examined = (await log.find().toArray()).reduce((sum, { docsExamined = 0 }) => sum + docsExamined, 0);
  await log.drop();
  expect(examined).toBeGreaterThan(0);
  expect(examined).toBeLessThan(COUNT / 4);
});

it('a migration gives stored nodes their keys, and goes on where it was killed', async () => {
  const nodes = mesh.db.collection('nodes');
  await nodes.updateMany({}, { $set: { keys: ['Wold'], text: 'relay' } });
  const logger = pino({ enabled: false });
  const kill = () => {
    throw new Error('killed');
  };
  const dying = Object.assign(pino({ enabled: false }), { debug: kill });
  await expect(searchKeys.run({ ...mesh, logger: dying })).rejects.toThrow('killed');
  expect(await nodes.countDocuments({ keys: 'Wold' })).toBe((await nodes.countDocuments()) - 1000);

  await searchKeys.run({ ...mesh, logger });
  expect(await nodes.countDocuments({ $or: [{ keys: 'Wold' }, { text: 'relay' }] })).toBe(0);
  expect(await pathsOf(mesh.admin, 'nodeType:Email schaden')).toEqual(['Desk/_Email/m7']);
});
