import { afterAll, afterEach, beforeAll, describe, expect, it } from '@jest/globals';
import { ADMIN } from '../../src/mesh/caller.js';
import { quietPort } from '../../src/runtime/embedded/steady-port.js';
import { sinceAll } from '../../src/runtime/migrations/mailbox-identities.js';
import { hasDovecot, IMAP_PASSWORD, startDovecot, type Dovecot } from '../support/dovecot.js';
import { letter } from '../support/letter.js';
import { eventually, openRig, type Rig } from './rig.js';

const QUICK = { tickMs: 50, pollMs: 50, retryMs: 10 };
const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;

(hasDovecot ? describe : describe.skip)('a mailbox without `since`', () => {
  let rig: Rig;
  let dovecot: Dovecot;
  let users = 0;

  beforeAll(async () => {
    [dovecot, rig] = await Promise.all([startDovecot(), openRig({ MESHFLOW_SECRET_IMAP: IMAP_PASSWORD })]);
  });
  afterEach(async () => {
    for (const { path } of await rig.mail.health(ADMIN)) await rig.admin.delete(path);
  });
  afterAll(() => Promise.all([rig.close(), dovecot.stop()]));

  function newAccount() {
    const user = `user${++users}`;
    /** `offsetMs` is how far the server's date for it is from our clock. */
    const deliver = (Subject: string, offsetMs = 0, { folder = 'INBOX', sent = new Date(0) } = {}) =>
      dovecot.withClient(user, (client) =>
        client.append(folder, letter({ Subject, Date: sent.toUTCString() }), [], new Date(Date.now() + offsetMs)),
      );
    return { user, deliver, imap: dovecot.settings(user) };
  }

  /** The subjects of the space's mail after a whole pass over the folder. */
  async function handledIn(space: string): Promise<string[]> {
    const watcher = rig.mail.watch(QUICK);
    const now = new Date().toISOString();
    await eventually(async () => {
      const health = (await rig.mail.health(ADMIN)).find(({ path }) => path.startsWith(`${space}/`));
      expect(health!.caughtUpAt! > now).toBe(true);
    }).finally(() => watcher.stop());
    const { items } = await rig.admin.search(`namespace:${space}/_Email sort:createdDate`);
    return items.map(({ name }) => name);
  }

  it.each<[string, (path: string, imap: object) => Promise<unknown>]>([
    ['a patch', (path, imap) => rig.admin.patch(path, { content: { imap } })],
    [
      'an import',
      async (path, imap) => {
        const node = (await rig.admin.get<object>(path))!;
        await rig.admin.load([{ ...node, content: { ...node.content, imap } }]);
      },
    ],
  ])('begins when %s connects it, whatever the clock of the server says', async (_, connect) => {
    const { deliver, imap } = newAccount();
    const desk = await rig.addMailbox();
    await deliver('old, by a clock that is ahead', DAY);
    await deliver('old');
    await connect(desk.path, imap);
    await deliver('new, by a clock that is behind', -3 * DAY);
    await deliver('new');
    await desk.change({ replies: 'approve' });
    expect(await handledIn(desk.space)).toEqual(['new, by a clock that is behind', 'new']);
  });

  it('misses nothing that came while its settings were wrong', async () => {
    const { deliver, imap } = newAccount();
    await deliver('old', -DAY / 2);
    const desk = await rig.addMailbox({ imap: { ...imap, user: 'mistyped', port: await quietPort() } });
    await deliver('a little behind', -10 * MINUTE);
    await deliver('far behind', -3 * DAY, { sent: new Date() });
    await desk.change({ imap });
    expect(await handledIn(desk.space)).toEqual(['a little behind', 'far behind']);
    await deliver('later', -3 * DAY);
    expect((await handledIn(desk.space)).at(-1)).toBe('later');
  });

  it('begins anew in another folder, but not after a time without one', async () => {
    const { user, deliver, imap } = newAccount();
    await dovecot.withClient(user, (client) => client.mailboxCreate('Other'));
    const desk = await rig.addMailbox({ imap });
    await deliver('before the change', 0, { folder: 'Other' });
    await desk.change({ imap: { folder: 'Other' } });
    await desk.change({ imap: null });
    await deliver('after the change', 0, { folder: 'Other' });
    await desk.change({ imap: { ...imap, folder: 'Other' } });
    expect(await handledIn(desk.space)).toEqual(['after the change']);
  });

  it('reads on after a move, and handles nothing twice when it is added again elsewhere with all mail', async () => {
    const { deliver, imap } = newAccount();
    await deliver('old', -DAY);
    const desk = await rig.addMailbox({ imap });
    await deliver('one');
    expect(await handledIn(desk.space)).toEqual(['one']);
    await deliver('two', -DAY);
    await rig.admin.move(desk.path, `${desk.space}/moved`);
    expect(await handledIn(desk.space)).toEqual(['one', 'two']);

    await rig.admin.delete(`${desk.space}/moved`);
    const content = { address: desk.address, imap: { ...imap, since: 'all' } };
    await rig.admin.create({ id: 'again', namespace: desk.space, name: 'Again', nodeType: 'Mailbox', content });
    expect(await handledIn(desk.space)).toEqual(['one', 'two', 'old']);
  });

  it('goes on reading all of its folder if 0.1.0 stored it', async () => {
    const { deliver, imap } = newAccount();
    await deliver('old', -400 * DAY);
    const desk = await rig.addMailbox({ imap });
    await rig.db.collection('mailbox_watches').deleteMany({});
    await sinceAll.run(rig);
    await sinceAll.run(rig);
    expect(await rig.admin.get(desk.path)).toMatchObject({ version: 2, content: { imap: { since: 'all' } } });
    expect(await handledIn(desk.space)).toEqual(['old']);
  });
});
