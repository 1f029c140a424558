import { afterAll, beforeAll, expect, it } from '@jest/globals';
import fc from 'fast-check';
import type { Caller } from '../../../src/mesh/caller.js';
import type { Mesh } from '../../../src/mesh/mesh.js';
import { readPath } from '../../../src/mesh/addresses/index.js';
import { openTestMesh, type TestMesh } from '../../support/mesh.js';
import { createAll, grant, node, page, policy, textFile, times, type } from '../fixtures.js';

const PLACES = ['a', 'a/b', 'a/b/c', 'a/_note', 'd', 'd/e', 'f'];
const SENDERS = ['ann@example.org', 'bob@example.org'];

let mesh: TestMesh;
let worlds = 0;

const mailOf = (space: string, sender: string): Caller => ({
  userId: `${space}/Inbox`,
  confinement: { space, sender, writes: ['Ticket', 'Order'] },
});

beforeAll(async () => {
  mesh = await openTestMesh();
  const people = ['una', 'ugo'].map((id) => node(id, 'User', {}));
  await createAll(mesh.admin, type('NodeType/Ticket'), type('NodeType/Order', { owners: ['buyer'] }), ...people);
});
afterAll(() => mesh.close());

const place = fc.constantFrom(...PLACES);
const thing = fc.record({
  kind: fc.constantFrom('page', 'page', 'owned', 'mailed', 'none'),
  sender: fc.constantFrom(...SENDERS),
  mainNode: fc.option(place, { freq: 2, nil: undefined }),
});
const right = fc.record({
  at: fc.constantFrom('', '', ...PLACES),
  who: fc.constantFrom('una', 'ugo', 'Public'),
  what: fc.constantFrom('Viewer', 'Viewer', '-Viewer', 'closed', 'apart'),
});
const world = fc.record({
  things: fc.array(thing, { minLength: PLACES.length, maxLength: PLACES.length }),
  before: fc.array(right, { maxLength: 3 }),
  after: fc.array(right, { maxLength: 2 }),
  move: fc.option(place, { nil: undefined }),
});

it('gives nobody a passage that Get would refuse them, and mail all that it may read', async () => {
  const seen = { given: 0, withheld: 0, withheldFromMail: 0 };
  const { admin, store } = mesh;
  const property = fc.asyncProperty(world, async ({ things, before, after, move }) => {
    const space = `W${++worlds}`;
    const word = `secret${worlds}`;
    const text = `The ${word} stands here.`;
    const give = (rights: typeof before) =>
      admin.load(
        rights.map(({ at, who, what }) => {
          const scope = at ? `${space}/${at}` : space;
          if (what === 'closed') return policy(scope, { read: false });
          return what === 'apart' ? policy(scope, { breaksInheritance: true }) : grant(scope, who, what);
        }),
      );
    await admin.create(node(space, 'Space'));
    for (const [index, { kind, sender, mainNode }] of things.entries()) {
      const path = `${space}/${PLACES[index]}`;
      const more = mainNode ? { mainNode: `${space}/${mainNode}` } : {};
      if (kind === 'page') await admin.load([page(path, text, more)]);
      if (kind === 'owned') await admin.load([node(path, 'Order', { buyer: sender, content: text }, more)]);
      if (kind === 'mailed')
        await store
          .as(mailOf(space, sender))
          .create(node(path, 'Ticket', { content: text }))
          .catch(() => undefined);
      if (await admin.get(path)) await admin.putFile(path, textFile('f.txt', text));
    }
    await give(before);
    await store.passageIndex.catchUp();
    await give(after);
    if (move) await admin.move(`${space}/${move}`, `${space}/moved`).catch(() => undefined);
    await store.passageIndex.catchUp();

    const all = await admin.passages(word, { limit: 200 });
    const callers: Caller[] = [
      { userId: 'una' },
      { userId: 'ugo', viaToken: true },
      { userId: 'Anonymous' },
      mailOf('Other', SENDERS[0]!),
      ...SENDERS.map((sender) => mailOf(space, sender)),
    ];
    for (const caller of callers) {
      const reader: Mesh = store.as(caller);
      const given = (await reader.passages(word, { limit: 200 })).map(({ path, file }) => `${path} ${file}`);
      for (const { path, file, index } of all) {
        const mayGet = (await readPath(reader, file ? `${path}/content/${file}` : path)) !== undefined;
        const isGiven = given.includes(`${path} ${file}`);
        expect({ path, caller, isGiven: isGiven && !mayGet }).toEqual({ path, caller, isGiven: false });
        expect((await reader.passage({ path, file, index })) !== undefined).toBe(mayGet);
        if (caller.confinement) expect({ path, caller, isGiven }).toEqual({ path, caller, isGiven: mayGet });
        seen[isGiven ? 'given' : caller.confinement?.space === space ? 'withheldFromMail' : 'withheld'] += 1;
      }
    }
  });
  await fc.assert(property, { seed: 19, numRuns: 15 });
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(50);
});

it("finds a sender's own passage behind more of other senders' than it looks at first", async () => {
  const { admin, store } = mesh;
  const order = (id: string, buyer: string, content: string) => node(`Crowd/${id}`, 'Order', { buyer, content });
  const many = times(1500, (index) => `## ${index}\n\nDeposit deposit deposit.`).join('\n\n');
  await createAll(
    admin,
    node('Crowd', 'Space'),
    order('Bobs', SENDERS[1]!, many),
    order('Zanns', SENDERS[0]!, 'Among other things it names a deposit.'),
  );
  await admin.putFile('Crowd/Bobs', { name: 'bob.pdf', mediaType: 'application/pdf', data: Buffer.from('broken') });
  await store.passageIndex.catchUp();
  const ann = store.as(mailOf('Crowd', SENDERS[0]!));
  expect(await ann.passages('deposit')).toMatchObject([{ path: 'Crowd/Zanns' }]);
  expect([await ann.unindexed(), await admin.unindexed()]).toMatchObject([[], [{ file: 'bob.pdf' }]]);
});
