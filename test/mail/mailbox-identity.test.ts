import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { readThread, type MailboxContent } from '../../src/mail/index.js';
import { keyIn } from '../../src/mail/records.js';
import { readMessage } from '../../src/mail/parsing/message.js';
import { ADMIN } from '../../src/mesh/caller.js';
import { idOf, parentOf } from '../../src/mesh/paths.js';
import type { RunRecord } from '../../src/runs/run-record.js';
import type { Run } from '../../src/runs/run-schema.js';
import { mailboxKeys } from '../../src/runtime/migrations/mailbox-identities.js';
import { letter } from '../support/letter.js';
import { startSmtp, type Smtp } from '../support/smtp.js';
import { openRig, type Rig } from './rig.js';

let rig: Rig;
let smtp: Smtp;
let users = 0;
beforeAll(async () => void ([rig, smtp] = await Promise.all([openRig(), startSmtp()])));
afterAll(() => Promise.all([rig.close(), smtp.stop()]));

const reply = (run: Run, isReleased = true) =>
  rig.mail.storeReply({ email: run.email!, body: 'Noted.', key: 'call', author: { runId: run.id }, isReleased });
const nodeAt = (path: string, content: object) => ({
  ...{ id: idOf(path), namespace: parentOf(path), name: 'Desk', nodeType: 'Mailbox', content },
});
const contentAt = async (path: string) => (await rig.admin.get<MailboxContent>(path))!.content!;
const recordOf = async ({ id }: Run) => (await rig.db.collection<RunRecord>('runs').findOne({ _id: id }))!;
/** With no password, it is never connected to. */
const newImap = () => ({ host: 'localhost', user: `user${++users}` });

describe('a mailbox that is moved', () => {
  /** Each gives the mailbox's new path. */
  const moves: [string, (space: string, path: string) => Promise<string>][] = [
    ['with its folder', (space) => rig.admin.move(`${space}/In`, `${space}/Out`).then(() => `${space}/Out/desk`)],
    [
      'to another space',
      async (space, path) => {
        await rig.admin.create({ id: `${space}b`, name: 'Other', nodeType: 'Space' });
        return rig.admin.move(path, `${space}b/desk`).then(() => `${space}b/desk`);
      },
    ],
    ['with its space', (space) => rig.admin.move(space, `${space}c`).then(() => `${space}c/In/desk`)],
    [
      'by deleting it and adding it again',
      async (space, path) => {
        const content = await contentAt(path);
        await rig.admin.delete(path);
        return (await rig.admin.create(nodeAt(`${space}/again`, content))).path;
      },
    ],
  ];

  it.each(moves)('%s keeps its mail, threads, caps, drafts and runs', async (how, move) => {
    const settings = { replies: 'send' as const, limits: { perThreadPerDay: 2 }, imap: newImap() };
    const desk = await rig.addMailbox({ ...settings, smtp: smtp.settings });
    const before = `${desk.space}/In/desk`;
    await rig.admin.move(desk.path, before);
    const raw = letter({ 'Message-ID': '<first@example.org>' });
    const followUp = () => letter({ 'In-Reply-To': '<first@example.org>' });
    const first = await rig.mail.ingest(ADMIN, before, raw);
    await reply(first);
    const open = await rig.mail.ingest(ADMIN, before, followUp());

    const path = await move(desk.space, before);
    const mail = await rig.otherProcess();
    const again = await mail.ingest(ADMIN, path, raw);
    const next = await mail.ingest(ADMIN, path, followUp());
    expect([again.id, idOf(next.thread!)]).toEqual([first.id, first.id]);
    expect((await recordOf(next)).lane).toBe((await recordOf(first)).lane);
    // Another space's readers do not get to see the earlier mail.
    expect(await readThread(rig.admin, next.email!)).toHaveLength(how === 'to another space' ? 1 : 4);

    const draft = await reply(again);
    expect(await mail.deliver(draft)).toBe('Sent');
    expect(await mail.deliver(await reply(await rig.runs.get(ADMIN, open.id)))).toBe('Sent');
    await expect(reply(next)).rejects.toThrow('This thread has had 2 replies');

    const { mailboxKey, space } = await recordOf(first);
    const mandate = await mail.mandate({ mailboxKey: mailboxKey!, space, sender: 'ada@example.org' });
    expect(mandate?.mailbox).toBe(how === 'to another space' ? undefined : path);
  });

  it('shares nothing with a copy, or with what takes its place', async () => {
    const desk = await rig.addMailbox();
    const editor = await rig.grant('ed', 'Editor', desk.space);
    const raw = letter();
    const first = await desk.post(raw);
    const draft = await reply(first, false);
    await rig.admin.copy(desk.path, `${desk.space}/Copies`);
    await rig.admin.move(desk.path, `${desk.space}/moved`);
    await rig.store.as(editor).create(nodeAt(desk.path, { address: desk.address }));
    const runs = [await desk.post(raw), await rig.mail.ingest(ADMIN, `${desk.space}/Copies/desk`, raw)];
    await rig.admin.delete(desk.path);
    await rig.admin.restore(desk.path, 1);
    runs.push(await desk.post(raw));
    expect(new Set([first, ...runs].map(({ id }) => id)).size).toBe(4);

    await desk.change({ smtp: smtp.settings });
    await expect(rig.mail.send(ADMIN, draft)).rejects.toThrow(`${desk.space}/moved cannot send`);
  });

  it("is known after a restore, but not to another user's mailbox at its path", async () => {
    const desk = await rig.addMailbox();
    const raw = letter();
    const { id } = await desk.post(raw);
    await rig.admin.delete(desk.path);
    await rig.admin.restore(desk.path, 1);
    expect((await desk.post(raw)).id).toBe(id);
    await rig.admin.delete(desk.path);
    await rig.store
      .as(await rig.grant('ed', 'Editor', desk.space))
      .create(nodeAt(desk.path, { address: desk.address }));
    expect((await desk.post(raw)).id).not.toBe(id);
  });

  it("does not show the old space's runs to the new one's Editors", async () => {
    const [desk, other] = [await rig.addMailbox(), await rig.addMailbox()];
    const raw = letter();
    await desk.post(raw);
    await rig.admin.move(desk.path, `${other.space}/moved`);
    const posting = rig.mail.ingest(await rig.grant('eva', 'Editor', other.space), `${other.space}/moved`, raw);
    await expect(posting).rejects.toMatchObject({ code: 'already_exists' });
  });

  it('keeps the ids that 0.1.0 gave its mail, which go by the path that it had then', async () => {
    const [desk, deleted] = [await rig.addMailbox(), await rig.addMailbox({ imap: newImap() })];
    const [then, now] = [`${desk.space}/then`, `${desk.space}/now`];
    const content = await contentAt(deleted.path);
    await rig.admin.move(desk.path, then);
    await rig.admin.delete(deleted.path);
    await rig.db.collection('mailbox_keys').deleteMany({});
    await rig.db
      .collection<{ _id: string }>('mailbox_watches')
      .updateOne({ _id: deleted.path.toLowerCase() }, { $set: { waiting: 0 } }, { upsert: true });
    await mailboxKeys.run(rig);
    await mailboxKeys.run(rig);

    await rig.admin.move(then, now);
    await rig.admin.create(nodeAt(`${deleted.space}/again`, content));
    const raw = letter();
    const { fingerprint } = await readMessage(raw);
    expect((await rig.mail.ingest(ADMIN, now, raw)).id).toBe(keyIn(then, fingerprint));
    expect((await rig.mail.ingest(ADMIN, `${deleted.space}/again`, raw)).id).toBe(keyIn(deleted.path, fingerprint));
    expect((await rig.mail.mailbox(desk.path)).path).toBe(now);
  });
});

describe('a second mailbox on a folder', () => {
  const refused = (path: string) => ({
    code: 'already_exists',
    message: expect.stringContaining(`${path} reads this folder already`),
  });

  it('is refused by every route, in any spelling', async () => {
    const address = 'twice@example.com';
    const { space, path } = await rig.addMailbox({ address, imap: { host: 'localhost' } });
    const imap = { host: 'LocalHost.', port: 143, user: 'Twice@Example.com', folder: 'inbox' };
    const second = nodeAt(`${space}/second`, { address: 'other@example.com', imap });
    await expect(rig.admin.create(second)).rejects.toMatchObject(refused(path));
    await expect(rig.admin.copy(path, `${space}/Copies`)).rejects.toMatchObject(refused(path));
    expect(await rig.admin.load([second])).toMatchObject([{ outcome: 'skipped', warnings: [refused(path).message] }]);

    const other = await rig.addMailbox({ imap: { ...imap, folder: 'Other' } });
    await expect(other.change({ imap })).rejects.toMatchObject(refused(path));
    await rig.admin.edit(path, (node) => ({ ...node, state: 'Rejected' }));
    await other.change({ imap });
    await expect(rig.admin.edit(path, (node) => ({ ...node, state: 'Active' }))).rejects.toMatchObject(
      refused(other.path),
    );
    await expect(rig.admin.restore(path, 1)).rejects.toMatchObject(refused(other.path));
  });

  it('is refused when several are added at once', async () => {
    const { space } = await rig.addMailbox();
    const content = { address: 'race@example.com', imap: newImap() };
    const outcomes = await Promise.all(
      ['a', 'b', 'c', 'd'].map((id) =>
        rig.admin.create(nodeAt(`${space}/${id}`, content)).then(
          () => 'added',
          ({ code }) => code,
        ),
      ),
    );
    expect(outcomes.sort()).toEqual(['added', ...Array(3).fill('already_exists')]);
  });
});

describe("importing a connected mailbox's file", () => {
  const connected = async () => {
    const servers = {
      imap: { ...newImap(), since: 'all' as const },
      smtp: smtp.settings,
      authservId: 'mx.example.com',
    };
    return { ...(await rig.addMailbox(servers)), servers };
  };

  it('keeps the connection, takes the rest, and changes nothing the second time', async () => {
    const { path, address, servers } = await connected();
    const file = nodeAt(path, { address, replies: 'approve' });
    expect([await rig.admin.load([file]), await rig.admin.load([file])].flat()).toEqual([
      { path, outcome: 'updated', warnings: [] },
      { path, outcome: 'unchanged', warnings: [] },
    ]);
    expect(await contentAt(path)).toEqual({ address, replies: 'approve', ...servers });
  });

  it('keeps the login when the address changes', async () => {
    const { path, address } = await connected();
    await rig.admin.load([nodeAt(path, { address: 'new@example.com' })]);
    expect((await contentAt(path)).smtp?.user).toBe(address);
  });

  it.each<[string, (file: ReturnType<typeof nodeAt>) => object]>([
    ['another type', (file) => ({ ...file, nodeType: 'Markdown' })],
    ['no address', (file) => ({ ...file, content: {} })],
    ['another state', (file) => ({ ...file, state: 'Deleted' })],
    ['a faulty server', (file) => ({ ...file, content: { ...file.content, imap: { port: 1 } } })],
  ])('passes over a file with %s', async (_, spoil) => {
    const { path, address } = await connected();
    const file = nodeAt(path, { address });
    const warnings = [expect.stringContaining('would disconnect')];
    expect(await rig.admin.load([{ ...file, ...spoil(file) }])).toMatchObject([{ outcome: 'skipped', warnings }]);
  });

  it('changes nothing for anyone but admin', async () => {
    const { space, path, address } = await connected();
    const mesh = rig.store.as(await rig.grant('ed', 'Admin', space));
    expect(await mesh.load([nodeAt(path, { address, replies: 'send' })])).toMatchObject([{ outcome: 'skipped' }]);
    expect((await rig.admin.get(path))!.version).toBe(1);
  });
});
