import { buffer } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { MeshflowError } from '../../src/common/errors.js';
import { readThread } from '../../src/mail/index.js';
import { ADMIN } from '../../src/mesh/caller.js';
import { readPath } from '../../src/mesh/addresses/index.js';
import type { MailRuns } from '../../src/runs/mail-runs.js';
import { letter, multipart, part } from '../support/letter.js';
import { intercept, interceptMesh, openRig, type Rig } from './rig.js';

let rig: Rig;
beforeAll(async () => void (rig = await openRig()));
afterAll(() => rig.close());

const crash = () => {
  throw new MeshflowError('unavailable', 'The process died here.');
};
const withFiles = (...names: string[]) =>
  multipart(
    'mixed',
    part('text/plain', 'Text'),
    ...names.map((name, n) => part(`text/csv; name="${name}"`, `row${n}`)),
  );
const backdate = (id: string, field: string, days: number) =>
  rig.db
    .collection<{ _id: string }>('mail_arrivals')
    .updateOne({ _id: id }, { $set: { [field]: new Date(Date.now() - days * 86_400_000) } });

describe('intake', () => {
  it('stores the message, its raw bytes and its files, and starts a run as the mailbox', async () => {
    const desk = await rig.addMailbox();
    const raw = letter(withFiles('a.csv', 'A.csv', '../../b:c.csv', 'raw.eml'));
    const run = await desk.post(raw);
    const email = await rig.email(run.email);

    expect(run).toMatchObject({ status: 'running', sender: 'ada@example.org', startedBy: desk.path });
    expect(email).toMatchObject({ from: 'ada@example.org', body: 'Text', date: '2026-03-10T09:30:00+01:00' });
    expect(email.attachments.map(({ name }) => name)).toEqual(['a.csv', 'A.csv', '../../b:c.csv', 'raw.eml']);
    for (const [n, { path }] of email.attachments.entries()) {
      expect(JSON.stringify(await readPath(rig.admin, path))).toContain(`row${n}`);
    }
    expect(await buffer((await rig.admin.file(run.email!, 'raw.eml'))!.open())).toEqual(raw);
  });

  it('gives the same message one run, also in two processes at once', async () => {
    const desk = await rig.addMailbox();
    const other = await rig.otherProcess();
    const raw = letter({ 'Message-ID': undefined, Date: undefined });
    const runs = await Promise.all([desk.post(raw), other.ingest(ADMIN, desk.path, raw), desk.post(raw)]);
    expect(new Set(runs.map(({ id }) => id)).size).toBe(1);
    expect(await desk.emails()).toHaveLength(1);
  });

  it.each(['createMany', 'startMail'] as const)('can be repeated after a crash at %s', async (point) => {
    const desk = await rig.addMailbox();
    const dying = await rig.otherProcess(
      point === 'startMail'
        ? { runs: intercept(rig.mailRuns, point, crash) }
        : { store: interceptMesh(rig.store, point, crash) },
    );
    const raw = letter(withFiles('a.csv'));
    await expect(dying.ingest(ADMIN, desk.path, raw)).rejects.toThrow('died');
    const run = await desk.post(raw);
    expect(await desk.runs()).toHaveLength(1);
    expect((await rig.admin.files(run.email!)).map(({ name }) => name).sort()).toEqual(['a.csv', 'raw.eml']);
  });

  it('stores nothing of a message whose run cannot be stored', async () => {
    const desk = await rig.addMailbox();
    const startMail: MailRuns['startMail'] = (request, commit) =>
      rig.mailRuns.startMail(request, {
        isSendersFirst: true,
        store: (insertRun) => commit!.store((transaction) => insertRun(transaction).then(crash)),
      });
    const dying = await rig.otherProcess({ runs: { ...rig.mailRuns, startMail } });
    await expect(dying.ingest(ADMIN, desk.path, letter())).rejects.toThrow('died');
    const arrivals = await rig.db.collection('mail_arrivals').countDocuments({ mailbox: desk.path });
    expect([arrivals, await desk.emails(), await desk.runs()]).toEqual([0, [], []]);
  });

  it("gives one of a sender's messages the turn, also when two processes take them in at once", async () => {
    const desk = await rig.addMailbox();
    const processes = [rig.mail, await rig.otherProcess()];
    await Promise.all(
      [0, 1, 2, 3].map((n) => processes[n % 2]!.ingest(ADMIN, desk.path, letter({ body: `No. ${n}` }))),
    );
    const runs = await rig.db.collection('runs').find({ mailbox: desk.path }).toArray();
    expect([runs.length, runs.filter(({ holds, launched }) => holds && launched).length]).toEqual([4, 1]);
  });

  it('gives a run to a message whose Email came with an import', async () => {
    const desk = await rig.addMailbox();
    const raw = letter();
    const { id } = await desk.post(raw);
    for (const name of ['mail_arrivals', 'runs']) await rig.db.collection<{ _id: string }>(name).deleteOne({ _id: id });
    await desk.post(raw);
    expect(await desk.runs()).toMatchObject([{ id, status: 'running' }]);
  });

  it('cuts a body that no node could hold, and keeps all of it as a file', async () => {
    const run = await (await rig.addMailbox()).post(letter({ body: 'many words\r\n'.repeat(400_000) }));
    const { body } = await rig.email(run.email);
    expect(body.length).toBeLessThan(201_000);
    expect(body).toContain(`${run.email}/content/body.txt`);
    expect((await rig.admin.file(run.email!, 'body.txt'))!.size).toBe(4_399_999);
  });

  it('ends automated mail at once, and hands mail without From to a person', async () => {
    const desk = await rig.addMailbox();
    const notice = await desk.post(letter({ 'Auto-Submitted': 'auto-replied' }));
    const unsigned = await desk.post(letter({ From: undefined, Sender: 'ada@example.org' }));
    expect([notice.status, (await rig.email(notice.email)).automated]).toEqual(['done', true]);
    expect([unsigned.status, (await rig.email(unsigned.email)).from]).toEqual(['escalated', undefined]);
  });

  it('picks the mailbox by the recipient, or says which there are', async () => {
    const [desk, other] = [await rig.addMailbox(), await rig.addMailbox()];
    const raw = letter({ To: 'x@example.net', Cc: desk.address.replace('@', '+tag@').toUpperCase() });
    expect((await rig.mail.ingest(ADMIN, undefined, raw)).mailbox).toBe(desk.path);
    await expect(rig.mail.ingest(ADMIN, undefined, letter())).rejects.toThrow(`${other.path} (${other.address})`);
    const editor = await rig.grant('solo', 'Editor', other.space);
    expect((await rig.mail.ingest(editor, undefined, letter())).mailbox).toBe(other.path);
  });
});

describe('threads', () => {
  const first = { 'Message-ID': '<first@example.org>', Subject: 'Broken chair' };
  const followUp = { 'In-Reply-To': '<first@example.org>', Subject: 'One more thing' };

  it('follow references, or a subject with a prefix, and only for the same sender', async () => {
    const desk = await rig.addMailbox();
    const { thread } = await desk.post(letter(first));
    const joins = async (fields: Record<string, string>) => (await desk.post(letter(fields))).thread === thread;
    expect(await joins(followUp)).toBe(true);
    expect(await joins({ Subject: 'AW: RE : broken  chair' })).toBe(true);
    expect(await joins({ ...followUp, From: 'eve@example.org', Subject: 'Re: Broken chair' })).toBe(false);
    expect(await joins({ Subject: 'Broken chair' })).toBe(false);
    expect(await joins({ ...first, body: 'The Message-ID is used again.' })).toBe(false);
  });

  it('are not matched by a subject older than 30 days', async () => {
    const desk = await rig.addMailbox();
    const old = await desk.post(letter(first));
    await backdate(old.id, 'receivedAt', 31);
    expect((await desk.post(letter({ Subject: 'Re: Broken chair' }))).thread).not.toBe(old.thread);
  });

  it('hold a mail and its follow-up that arrive at once in two processes, or in the wrong order', async () => {
    const desk = await rig.addMailbox();
    const other = await rig.otherProcess();
    for (let round = 0; round < 6; round += 1) {
      const From = `racer${round}@example.org`;
      const answer = other.ingest(ADMIN, desk.path, letter({ ...followUp, From }));
      if (round === 0) await answer;
      expect((await desk.post(letter({ ...first, From }))).thread).toBe((await answer).thread);
    }
  });

  it('are read up to the mail at hand, with the replies so far', async () => {
    const desk = await rig.addMailbox();
    const one = await desk.post(letter({ ...first, body: 'one' }));
    const two = await desk.post(letter({ ...followUp, body: 'two' }));
    const reply = await rig.mail.storeReply({
      email: one.email!,
      body: 'answer',
      key: 'k',
      author: { runId: one.id },
      isReleased: false,
    });
    const three = await desk.post(letter({ 'In-Reply-To': (await rig.email(reply)).internetMessageId, body: 'three' }));
    const bodies = async (path?: string) => (await readThread(rig.admin, path!)).map(({ body }) => body);
    expect(await bodies(one.email)).toEqual(['one']);
    expect(await bodies(two.email)).toEqual(['one', 'answer', 'two']);
    expect(await bodies(three.email)).toEqual(['one', 'answer', 'two', 'three']);
  });
});

describe('rights', () => {
  const mailbox = (namespace: string, content = {}) => ({
    ...{ id: 'own', namespace, name: 'Own', nodeType: 'Mailbox' },
    content: { address: 'own@example.com', ...content },
  });

  it('keep a Viewer from posting mail, and an Editor from naming a server', async () => {
    const desk = await rig.addMailbox();
    const viewer = await rig.grant('vera', 'Viewer', desk.space);
    await expect(rig.mail.ingest(viewer, desk.path, letter())).rejects.toMatchObject({ code: 'forbidden' });
    const editor = rig.store.as(await rig.grant('ed', 'Editor', desk.space));
    const withServer = mailbox(desk.space, { smtp: { host: '127.0.0.1' } });
    await expect(editor.create(withServer)).rejects.toMatchObject({ code: 'forbidden' });
  });

  it('let a mailbox take mail only while its author may edit all that its runs reach', async () => {
    const { space } = await rig.addMailbox();
    const editor = await rig.grant('ed', 'Editor', space);
    const { path } = await rig.store.as(editor).create(mailbox(space));
    expect((await rig.mail.ingest(editor, path, letter())).status).toBe('running');
    await rig.grant('ed', 'Editor', `${space}/Secure`, true);
    await expect(rig.mail.ingest(editor, path, letter())).rejects.toMatchObject({ code: 'forbidden' });
  });

  it('refuse a secret outside MESHFLOW_SECRET_, and a built-in type in writes', async () => {
    const { space } = await rig.addMailbox();
    const smtp = { host: '127.0.0.1', passwordEnv: 'ANTHROPIC_API_KEY' };
    await expect(rig.admin.create(mailbox(space, { smtp }))).rejects.toThrow('MESHFLOW_SECRET_');
    await expect(rig.admin.create(mailbox(space, { writes: ['Instructions'] }))).rejects.toThrow('built-in');
  });
});
