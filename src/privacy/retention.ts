// Erases the conversations that a mailbox has kept for its `keepDays`. Records stay, with their files.
import { unlessRefused } from '../common/errors.js';
import { OPEN_WAIT } from '../cases/waits.js';
import { DAY_MS, HOUR_MS } from '../common/durations.js';
import { emailNamespace } from '../mail/email.js';
import { eraseMail } from '../mail/erasure.js';
import { isMailbox } from '../mail/identity/mailbox-nodes.js';
import type { Mailbox } from '../mail/mailbox.js';
import type { EmailNode } from '../mail/read-thread.js';
import { SYSTEM } from '../mesh/caller.js';
import type { MeshNode } from '../mesh/node.js';
import { idOf, partitionOf } from '../mesh/paths.js';
import { searchAll } from '../mesh/search-all.js';
import { emptyRuns } from '../runs/erasure.js';
import { expireBookkeeping } from '../runs/expiry.js';
import { isOnDesk, isOpen } from '../runs/run-record.js';
import type { PrivacyParts } from './parts.js';

const EVERY_MS = HOUR_MS;

/** A chore that looks once an hour, and whenever a mailbox has changed. */
export function retentionChore(parts: PrivacyParts): () => Promise<void> {
  let last: { at: number; mailboxes?: MeshNode[] } = { at: 0 };
  return async () => {
    const mailboxes = await parts.store.instancesOf('Mailbox');
    if (mailboxes === last.mailboxes && Date.now() - last.at < EVERY_MS) return;
    last = { at: Date.now(), mailboxes };
    await expire(parts);
  };
}

export async function expire(parts: PrivacyParts, now = Date.now()): Promise<void> {
  await expireBookkeeping(parts.db, parts.runs);
  for (const node of await parts.store.instancesOf('Mailbox')) {
    const days = isMailbox(node) ? node.content.keepDays : undefined;
    if (typeof days === 'number' && days >= 1)
      await expireMail(parts, await parts.mail.mailboxAt(node.path), new Date(now - days * DAY_MS).toISOString());
  }
}

async function expireMail(parts: PrivacyParts, mailbox: Mailbox, before: string): Promise<void> {
  const mesh = parts.store.as(SYSTEM);
  const ofSpace = `namespace:"${emailNamespace(partitionOf(mailbox.path))}" nodeType:Email`;
  let cursor: string | undefined;
  do {
    const page = await mesh.search<EmailNode['content']>(`${ofSpace} createdDate:<${before}`, { cursor, limit: 200 });
    for (const thread of new Set(page.items.flatMap(({ content }) => content?.threadPath ?? []))) {
      const emails = (await searchAll(mesh, `${ofSpace} threadPath:"${thread}"`, { max: Infinity }))
        .nodes as unknown as EmailNode[];
      const owners = await Promise.all(emails.map((email) => parts.mail.mailboxOf(email).catch(unlessRefused)));
      const isDue = emails.every(
        ({ createdDate }, index) => createdDate < before && owners[index]?.key === mailbox.key,
      );
      if (isDue && emails.length > 0 && (await isSettled(parts, thread, emails)))
        await eraseThread(parts, thread, emails, mailbox);
    }
    cursor = page.next;
  } while (cursor);
}

/** Nothing in it is pinned, or waits for a person, for its sending or for an answer. */
async function isSettled({ runs, cases }: PrivacyParts, thread: string, emails: EmailNode[]): Promise<boolean> {
  if (emails.some(({ content: { status = 'Sent' } }) => status !== 'Sent')) return false;
  if ((await runs.find({ thread }).toArray()).some((run) => isOpen(run) || isOnDesk(run) || run.isPinned)) return false;
  const linked = await cases.parts.links.distinct('caseKey', { thread: idOf(thread) });
  return !(await cases.parts.waits.findOne({ caseKey: { $in: linked }, ...OPEN_WAIT }));
}

async function eraseThread(
  parts: PrivacyParts,
  thread: string,
  emails: EmailNode[],
  { content }: Mailbox,
): Promise<void> {
  const {
    store,
    mail: { records },
  } = parts;
  const ids = await parts.runs.distinct('_id', { thread });
  await parts.notices.deleteMany({ runId: { $in: ids } });
  await parts.proposals.forget(ids);
  await emptyRuns(
    parts,
    { $or: [{ _id: { $in: ids } }, { ancestors: { $in: ids } }] },
    `Erased, since its mailbox keeps mail for ${content.keepDays} days.`,
  );
  const own = { _id: { $in: emails.map(({ id }) => id) } };
  const [messages, replies] = await Promise.all([
    records.arrivals.find(own).toArray(),
    records.dispatches.find(own).toArray(),
  ]);
  await eraseMail(
    { store, records },
    { messages, replies, paths: [thread, ...emails.map(({ path }) => path)] },
    { keepsCopies: true },
  );
}
