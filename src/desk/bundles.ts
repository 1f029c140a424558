// Carries notices out of the portal: by mail to a person, and through a Connection to a chat tool.
import { randomUUID } from 'node:crypto';
import { isRefusal, MeshflowError } from '../common/errors.js';
import { SYSTEM, type Caller } from '../mesh/caller.js';
import { unlessDuplicate } from '../common/mongodb/duplicate-key.js';
import { addressesAt } from '../mesh/types/parties.js';
import type { RunRecord } from '../runs/run-record.js';
import type { Notice } from './notice-records.js';
import { headlineOf, standing, withTally, wordsFor } from './notices.js';
import type { DeskParts } from './parts.js';

/** The first notice goes almost at once, and those that follow it go together after the pause. */
const GATHER_MS = 2_000;
const PAUSE_MS = 40_000;
const MAX_BUNDLED = 1_000;
const MAX_LISTED = 20;
const MAX_SUBJECT = 150;

type Address = Pick<Notice, 'to' | 'space'>;
type Held = { notice: Notice; run: RunRecord };
interface Bundle {
  id: string;
  held: Held[];
  commit: () => Promise<void>;
}

export async function sendBundles(parts: DeskParts): Promise<void> {
  const due = parts.notices.aggregate<{ _id: Address }>([
    { $match: { isUnsent: true, createdAt: { $lte: new Date(Date.now() - GATHER_MS) } } },
    { $group: { _id: { to: '$to', space: '$space' } } },
  ]);
  await Promise.all((await due.toArray()).map(({ _id }) => sendBundle(parts, _id)));
}

async function sendBundle(parts: DeskParts, { to, space }: Address): Promise<void> {
  const { notices, turns, logger } = parts;
  const rested = { _id: `${to} ${space}`, at: { $lte: new Date(Date.now() - PAUSE_MS) } };
  if (!(await unlessDuplicate(turns.updateOne(rested, { $set: { at: new Date() } }, { upsert: true })))) return;
  const waiting = await notices
    .find({ isUnsent: true, to, space }, { sort: { createdAt: 1 }, limit: MAX_BUNDLED })
    .toArray();
  const all = { _id: { $in: waiting.map(({ _id }) => _id) } };
  const id = randomUUID();
  const commit = async (): Promise<void> => {
    const { modifiedCount } = await notices.updateMany(
      { ...all, isUnsent: true },
      { $unset: { isUnsent: true }, $set: { bundle: id } },
      { writeConcern: { w: 'majority' } },
    );
    if (modifiedCount < waiting.length) throw new MeshflowError('unavailable', 'Another process is sending them.');
  };
  const held = await standing(
    parts,
    waiting.filter(({ isDismissed }) => !isDismissed),
  );
  held.sort((one, other) => Number(other.notice.kind === 'urgent') - Number(one.notice.kind === 'urgent'));
  const reader = waiting[0]?.reader;
  try {
    await (reader ? mailTo(parts, reader, { id, held, commit }) : postTo(parts, to, { id, held, commit }));
  } catch (error) {
    logger.warn(
      { space, code: (Object(error) as { code?: unknown }).code, isFinal: isRefusal(error) },
      'Notices were not sent, and stand in the portal',
    );
    // It was not taken, so the next turn may try again.
    if (!isRefusal(error)) return void (await notices.updateMany({ ...all, bundle: id }, { $set: { isUnsent: true } }));
  }
  await notices.updateMany({ ...all, isUnsent: true }, { $unset: { isUnsent: true } });
}

async function mailTo(parts: DeskParts, reader: Caller, { id, held, commit }: Bundle): Promise<void> {
  const [to] = addressesAt((await parts.store.as(SYSTEM).get(reader.userId)) ?? {}, 'email');
  const sending =
    to && held[0] ? (await parts.mail.mailboxesIn(held[0].notice.space)).filter(({ content }) => content.smtp) : [];
  const mailbox = sending.find(({ path }) => path === held[0]?.run.mailbox) ?? sending[0];
  if (!to || !mailbox || (await parts.store.people()).isRemoved(reader)) return;
  const viewer = parts.viewerFor(reader);
  const entries = await entriesOf(parts, held, ({ notice, run }) => wordsFor(parts, viewer, notice, run));
  if (entries.length === 0) return;
  const first = entries[0]?.split('\n', 1)[0]?.slice(0, MAX_SUBJECT);
  const subject = entries.length > 1 ? `${first} (and ${entries.length - 1} more)` : (first ?? '');
  const text = `${listed(parts, entries)}\n\n-- \nChoose which notices you get: ${parts.baseUrl}/_settings/notices`;
  await parts.mail.mailStaff(mailbox, { id, to, subject, text, commit });
}

/** Nobody knows who reads a chat, so it gets only what every reader of the space may read, and no run's summary. */
async function postTo(parts: DeskParts, connection: string, { id, held, commit }: Bundle): Promise<void> {
  const entries = await entriesOf(parts, held, async ({ notice, run }) => {
    if (!(await parts.store.mayQuote(run.space, [run.home]))) return undefined;
    if (!notice.text) return inert(headlineOf(notice, run));
    const { read, wrote } = await withTally(parts, run);
    const used = [...read, ...wrote].map(({ path }) => path);
    return inert((await parts.store.mayQuote(run.space, used)) ? notice.text : headlineOf(notice, run));
  });
  if (entries.length > 0)
    await parts.outsideServices.carry(connection, { key: id, text: listed(parts, entries), commit });
}

/** One for each run, with its link. */
async function entriesOf(
  { baseUrl }: DeskParts,
  held: Held[],
  say: (one: Held) => Promise<string | undefined>,
): Promise<string[]> {
  const byPage = new Map<string, string[]>();
  for (const one of held) {
    const lines = (await say(one))?.split('\n');
    const page = one.notice.kind === 'autonomy' ? '_autonomy' : `_runs/${one.run._id}`;
    const known = byPage.get(page) ?? [];
    if (lines) byPage.set(page, [...known, ...lines.filter((line) => !known.includes(line))]);
  }
  return [...byPage].map(([page, lines]) => [...lines, `${baseUrl}/${page}`].join('\n'));
}

function listed({ baseUrl }: DeskParts, entries: string[]): string {
  const rest = entries.length > MAX_LISTED ? [`And ${entries.length - MAX_LISTED} more: ${baseUrl}/`] : [];
  return [...entries.slice(0, MAX_LISTED), ...rest].join('\n\n');
}

/** Chat tools read these marks as mentions and links, and a stranger has written the subject. */
function inert(text: string): string {
  const twins: Record<string, string> = { '<': '‹', '>': '›', '[': '(', ']': ')', '@': '@\u200b' };
  return text.replace(/[<>[\]@]/g, (mark) => twins[mark] ?? mark);
}
