import { afterAll, afterEach, beforeAll, describe, expect, it } from '@jest/globals';
import { MeshflowError } from '../../src/common/errors.js';
import type { Mail, MailboxContent } from '../../src/mail/index.js';
import { ADMIN } from '../../src/mesh/caller.js';
import type { NodeInput } from '../../src/mesh/node.js';
import { quietPort } from '../../src/runtime/embedded/steady-port.js';
import { hasDovecot, IMAP_PASSWORD, startDovecot, type Dovecot } from '../support/dovecot.js';
import { bulkyLetter, letter } from '../support/letter.js';
import { OAUTH_CLIENT, startOAuth } from '../support/oauth.js';
import { startSmtp } from '../support/smtp.js';
import { startProxy } from '../support/tcp.js';
import { eventually, intercept, interceptMesh, openRig, type Rig } from './rig.js';

const QUICK = { tickMs: 100, leaseMs: 1500, pollMs: 150, timeoutMs: 5000, retryMs: 50 };
const OAUTH_USER = 'oauth@example.com';

(hasDovecot ? describe : describe.skip)('a mailbox on Dovecot', () => {
  let rig: Rig;
  let dovecot: Dovecot;
  let oauth: Awaited<ReturnType<typeof startOAuth>>;
  let users = 0;
  const cleanups: (() => Promise<unknown>)[] = [];

  beforeAll(async () => {
    oauth = await startOAuth(OAUTH_USER);
    dovecot = await startDovecot({ tokenInfoUrl: `${oauth.url}/tokeninfo?token=` });
    rig = await openRig({
      MESHFLOW_SECRET_IMAP: IMAP_PASSWORD,
      MESHFLOW_SECRET_CLIENT: OAUTH_CLIENT.secret,
      MESHFLOW_SECRET_REFRESH: OAUTH_CLIENT.refreshToken,
      MESHFLOW_SECRET_WRONG: 'wrong',
    });
  });
  afterEach(async () => {
    for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
  });
  afterAll(() => Promise.all([rig.close(), dovecot.stop(), oauth.close()]));

  function stoppedLater<Part extends { stop(): Promise<void> }>(part: Part): Part {
    cleanups.push(() => part.stop());
    return part;
  }
  const watch = (mail: Mail = rig.mail, timing = {}) => stoppedLater(mail.watch({ ...QUICK, ...timing }));
  const titled = (...subjects: string[]) => subjects.map((Subject) => letter({ Subject }));

  async function addInbox(imap: Partial<MailboxContent['imap']> = {}) {
    const user = imap.user ?? `user${++users}`;
    const desk = await rig.addMailbox({ imap: { ...dovecot.settings(user), ...imap } });
    cleanups.unshift(() => rig.admin.delete(desk.path));
    const deliver = (messages: (Buffer | string)[]) => dovecot.deliver(user, messages, imap.folder);
    const expectRuns = (...titles: string[]) =>
      eventually(async () => expect((await desk.runs()).map(({ title }) => title)).toEqual(titles));
    /** Waits for a whole pass over the folder that began after this call. */
    async function nextPass() {
      const now = new Date().toISOString();
      await eventually(async () => expect((await desk.health()).caughtUpAt! > now).toBe(true));
    }
    return { ...desk, user, deliver, expectRuns, nextPass };
  }

  /** Another process, whose store throws the fault while it stores the mail with this subject. */
  const failingOn = (subject: string, fault: () => Error | undefined) =>
    rig.otherProcess({
      store: interceptMesh(rig.store, 'createMany', (nodes: NodeInput[]) => {
        const error = nodes.some(({ name }) => name === subject) && fault();
        if (error) throw error;
      }),
    });

  it('is picked up without a restart, starts empty, and hears of new mail by IDLE alone', async () => {
    watch(rig.mail, { pollMs: 600_000 });
    const inbox = await addInbox();
    await eventually(async () => expect(await inbox.health()).toMatchObject({ state: 'watching', lagSeconds: 0 }));
    await inbox.deliver(titled('one'));
    await inbox.expectRuns('one');
    await inbox.deliver(titled('two'));
    await inbox.expectRuns('one', 'two');
  });

  it.each([
    ['changes', (text: string) => text],
    ['is always 0', (text: string) => text.replace(/UIDVALIDITY \d+/, 'UIDVALIDITY 0')],
  ])('handles only what is new in a recreated folder, whose UIDVALIDITY %s', async (_, rewrite) => {
    const proxy = stoppedLater(
      await startProxy(dovecot.port, (text) => rewrite(text.replace(' COMPRESS=DEFLATE', ''))),
    );
    const inbox = await addInbox({ folder: 'Work', port: proxy.port });
    const old = titled('old');
    await dovecot.withClient(inbox.user, (client) => client.mailboxCreate('Work'));
    await inbox.deliver(old);
    watch();
    await inbox.expectRuns('old');
    await dovecot.withClient(inbox.user, async (client) => {
      await client.mailboxCreate('Next');
      for (const message of [...titled('new'), ...old]) await client.append('Next', message);
      await client.mailboxDelete('Work');
      await client.mailboxRename('Next', 'Work');
    });
    await inbox.nextPass();
    await inbox.expectRuns('old', 'new');
  });

  it.each([
    ['an outage', new MeshflowError('unavailable', 'MongoDB is away.')],
    ['a stray error', new Error('Something broke.')],
  ])('does not pass over a message that failed once with %s', async (_, error) => {
    const inbox = await addInbox();
    await inbox.deliver(titled('one', 'two', 'three'));
    const faults = [error];
    watch(await failingOn('two', () => faults.pop()));
    await inbox.expectRuns('one', 'two', 'three');
    expect([faults, (await inbox.emails()).length]).toEqual([[], 3]);
  });

  it('starts one run for each message with two processes watching, across a change of settings', async () => {
    const inbox = await addInbox();
    watch();
    watch(await rig.otherProcess());
    await inbox.deliver(titled('1', '2', '3'));
    await inbox.change({ imap: { ...dovecot.settings(inbox.user), since: '2020-01-01' } });
    await inbox.deliver(titled('4', '5'));
    await inbox.nextPass();
    await inbox.expectRuns('1', '2', '3', '4', '5');
  });

  it('is read by one process, and taken over when that one stops renewing its lease', async () => {
    const inbox = await addInbox();
    const starts: string[] = [];
    const noting = (name: string) =>
      rig.otherProcess({ runs: intercept(rig.mailRuns, 'startMail', () => starts.push(name)) });
    const frozen = watch(await noting('first'), { tickMs: 600_000, leaseMs: 2500 });
    await inbox.nextPass();
    watch(await noting('second'));
    await inbox.deliver(titled('one'));
    await inbox.expectRuns('one');
    expect(starts).toEqual(['first']);

    const watches = rig.db.collection<{ _id: string; holder: string }>('mailbox_watches');
    const holder = async () => (await watches.findOne({ _id: inbox.path.toLowerCase() }))!.holder;
    const first = await holder();
    await eventually(async () => expect(await holder()).not.toBe(first));
    await frozen.stop();
    await inbox.deliver(titled('two'));
    await inbox.expectRuns('one', 'two');
    expect(starts).toEqual(['first', 'second']);
  });

  it.each(['silence', 'drop'] as const)('reconnects and catches up after %s on the line', async (fault) => {
    const proxy = stoppedLater(await startProxy(dovecot.port));
    const inbox = await addInbox({ port: proxy.port });
    watch(rig.mail, { timeoutMs: 1000 });
    await inbox.nextPass();
    proxy[fault]();
    await inbox.deliver(titled('one'));
    await inbox.expectRuns('one');
  });

  it('moves several waiting messages without hanging, and leaves those before `since`', async () => {
    const inbox = await addInbox({ moveTo: 'Done', since: '2026-02-01T12:00:00Z' });
    await dovecot.withClient(inbox.user, async (client) => {
      await client.append('INBOX', letter(), [], new Date('2026-02-01T11:00:00Z'));
      for (const message of titled('1', '2', '3'))
        await client.append('INBOX', message, [], new Date('2026-02-01T13:00:00Z'));
    });
    watch();
    await inbox.nextPass();
    await inbox.expectRuns('1', '2', '3');
    expect([await dovecot.count(inbox.user), await dovecot.count(inbox.user, 'Done')]).toEqual([1, 3]);
  });

  it('does not take the last message again when polled, or after a restart', async () => {
    const inbox = await addInbox();
    await inbox.deliver(titled('one'));
    let repeats = 0;
    const counting = await rig.otherProcess({ runs: intercept(rig.mailRuns, 'get', () => (repeats += 1)) });
    for (let start = 0; start < 2; start += 1) {
      const watcher = watch(counting);
      await inbox.nextPass();
      await inbox.nextPass();
      await watcher.stop();
    }
    await inbox.expectRuns('one');
    expect([repeats, (await inbox.health()).state]).toEqual([0, 'unwatched']);
  });

  it('works through a backlog in batches, whatever is marked as read', async () => {
    const inbox = await addInbox();
    await dovecot.withClient(inbox.user, async (client) => {
      for (let n = 0; n < 200; n += 1)
        await client.append(
          'INBOX',
          letter({ From: `sender${n}@example.org`, Precedence: 'bulk' }),
          n % 2 ? ['\\Seen'] : [],
        );
    });
    watch();
    const waiting = new Set<number>();
    await eventually(async () => {
      const health = await inbox.health();
      if (health.state === 'catching-up') waiting.add(health.waiting);
      expect(health.state).toBe('watching');
    }, 100_000);
    expect([...waiting].filter((count) => count % 50 === 0).length).toBeGreaterThan(1);

    await dovecot.withClient(inbox.user, async (client) => {
      await client.mailboxOpen('INBOX');
      expect(await client.search({ seen: false })).toHaveLength(100);
      await client.messageFlagsRemove('1:*', ['\\Seen']);
    });
    await inbox.nextPass();
    expect(await inbox.emails()).toHaveLength(200);
  }, 120_000);

  it('sets aside what is too large, not mail or always failing, handles the rest, and fetches it again on a retry', async () => {
    const inbox = await addInbox({ moveTo: 'Done' });
    await inbox.deliver([bulkyLetter(51), 'no headers, just words', ...titled('poison', 'good')]);
    let fault: Error | undefined = new Error('It cannot be stored.');
    watch(await failingOn('poison', () => fault));
    await inbox.nextPass();
    expect(await inbox.runs()).toMatchObject([
      { status: 'failed', summary: expect.stringMatching(/limit is 50 MB.*UID 1/) },
      { status: 'failed', summary: expect.stringContaining('cannot be read as an email') },
      { status: 'failed', title: 'poison' },
      { status: 'running', title: 'good' },
    ]);
    expect(await dovecot.count(inbox.user)).toBe(3);

    fault = undefined;
    const [large, junk, poison] = await inbox.runs();
    await expect(rig.runs.retry(ADMIN, large!.id)).rejects.toThrow(/still cannot be taken in.*limit is 50 MB/);
    const retried = await rig.runs.retry(ADMIN, poison!.id);
    const successor = (await inbox.runs())[4]!;
    expect(successor).toMatchObject({ status: 'running', title: 'poison' });
    expect(retried).toMatchObject({ status: 'done', summary: expect.stringContaining(successor.id) });
    expect(await dovecot.count(inbox.user)).toBe(2);

    await dovecot.withClient(inbox.user, async (client) => {
      await client.mailboxOpen('INBOX');
      await client.messageMove('2', 'Done');
    });
    await expect(rig.runs.retry(ADMIN, junk!.id)).rejects.toThrow('no longer in INBOX under UID 2');
  });

  it('shows what is wrong while it fails, and recovers once that is put right', async () => {
    const inbox = await addInbox({ folder: 'Missing' });
    watch();
    const failing = { state: 'failing', problem: expect.stringMatching(/Missing cannot be opened.*INBOX/) };
    await eventually(async () => expect(await inbox.health()).toMatchObject(failing));
    await inbox.change({ imap: { ...dovecot.settings(inbox.user), folder: 'INBOX' } });
    await eventually(async () => expect((await inbox.health()).state).toBe('watching'));
  });

  it('can be tested before it is stored', async () => {
    const check = async (imap: object) =>
      (await rig.mail.check(ADMIN, { address: 'a@example.com', imap: { ...dovecot.settings('tester'), ...imap } }))
        .imap;
    expect(await check({})).toEqual({ ok: true, detail: 'Signed in. Messages in INBOX: 0.' });
    expect((await check({ passwordEnv: 'MESHFLOW_SECRET_WRONG' }))?.detail).toContain('refused the login of tester');
    expect((await check({ secure: true }))?.detail).toContain('set secure to false');
    expect((await check({ port: await quietPort() }))?.detail).toContain('ECONNREFUSED');
  });

  describe('with OAuth', () => {
    const loginTo = (provider: 'google' | 'microsoft', more = {}) => ({
      user: OAUTH_USER,
      passwordEnv: undefined,
      oauth: {
        provider,
        clientId: OAUTH_CLIENT.id,
        clientSecretEnv: 'MESHFLOW_SECRET_CLIENT',
        refreshTokenEnv: 'MESHFLOW_SECRET_REFRESH',
        tokenUrl: `${oauth.url}/${provider}`,
        ...more,
      },
    });
    async function smtpCheck(login: object) {
      const isValidLogin = ({ accessToken = '' }) => oauth.accessTokens.has(accessToken);
      const smtp = { ...stoppedLater(await startSmtp({ isValidLogin })).settings, ...login };
      return async (mail = rig.mail) => (await mail.check(ADMIN, { address: OAUTH_USER, smtp })).smtp;
    }

    it('reads mail, and gets a new token when the server ends the connection and refuses the old one', async () => {
      const proxy = stoppedLater(await startProxy(dovecot.port));
      const inbox = await addInbox({ ...loginTo('google'), port: proxy.port });
      watch();
      await inbox.nextPass();
      oauth.accessTokens.clear();
      proxy.drop();
      await inbox.deliver(titled('one'));
      await inbox.expectRuns('one');
      expect(oauth.accessTokens.size).toBe(1);
    });

    it('keeps a rotated refresh token for other processes, encrypted, and reuses an access token', async () => {
      const check = await smtpCheck(loginTo('microsoft'));
      const before = oauth.state.issued;
      const signedIn = { ok: true, detail: 'Signed in.' };
      expect([await check(), await check(), await check(await rig.otherProcess())]).toEqual(Array(3).fill(signedIn));
      expect(oauth.state.issued - before).toBe(2);
      oauth.accessTokens.clear();
      expect(await check()).toEqual(signedIn);
      expect(JSON.stringify(await rig.db.collection('mail_refresh_tokens').find().toArray())).not.toContain('refresh-');
    });

    it('signs in as an application, renews a token that is about to end, and explains a dead refresh token', async () => {
      oauth.state.lifetimeSeconds = 30;
      const check = await smtpCheck(loginTo('microsoft', { refreshTokenEnv: undefined, tenant: 'contoso' }));
      const before = oauth.state.issued;
      expect([(await check())?.ok, (await check())?.ok, oauth.state.issued - before]).toEqual([true, true, 2]);
      const revoked = await smtpCheck(loginTo('google', { refreshTokenEnv: 'MESHFLOW_SECRET_WRONG' }));
      expect((await revoked())?.detail).toContain('authorise the mailbox again');
    });
  });
});
