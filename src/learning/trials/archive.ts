// The mail that a trial holds, so that it can be run again without another upload.
import type { Filter } from 'mongodb';
import { isRefusal, messageOf } from '../../common/errors.js';
import { stableId } from '../../common/hash.js';
import { titleOf } from '../../mail/email.js';
import type { Triage } from '../../mail/inbound/triage.js';
import type { Mailbox } from '../../mail/mailbox.js';
import { withoutTag } from '../../mail/mailboxes.js';
import { isOurs, machineAnswerOf } from '../../mail/parsing/automated.js';
import { cut, headerValues, readMessage, type Message } from '../../mail/parsing/message.js';
import { sharesDomain } from '../../mail/parsing/writer.js';
import type { PastMessage } from '../../mail/past/past-mail.js';
import { readSaved } from '../../mail/past/saved-message.js';
import { unlessDuplicate } from '../../common/mongodb/duplicate-key.js';
import { clearDouble } from './doubles.js';
import { HELD_PER_MAIL, MAX_HELD_BYTES, MAX_SKIPS_LISTED, MIN_HELD } from './limits.js';
import type { HeldMail, TrialParts, TrialRecord } from './records.js';

const PIECE_BYTES = 4 * 1024 * 1024;
const SHOWN_CHARACTERS = 4_000;
/** How far a trial may pass its room before the oldest mail is dropped. */
const SLACK = 1.1;
/** Gmail's export has all that the account holds. */
const NEVER_CAME = /(?:^|,)\s*(Drafts?|Spam|Chat)\s*(?:,|$)/;
const SENT = /(?:^|,)\s*Sent\s*(?:,|$)/;

const labelsOf = ({ headers }: Message): string => headerValues(headers, 'x-gmail-labels').join();

interface Origin {
  name: string;
  source?: string;
  receivedAt?: Date;
  isSent?: boolean;
}

/** Takes one message. What cannot be taken is listed with its cause. */
export async function hold(
  parts: TrialParts,
  trial: TrialRecord,
  mailbox: Mailbox,
  bytes: Buffer,
  origin: Origin,
): Promise<void> {
  const { trials, mails, pieces, mail } = parts;
  const count = (field: 'older' | 'duplicates'): Promise<unknown> =>
    trials.updateOne({ _id: trial._id }, { $inc: { [field]: 1 } });
  const saved = await readSaved(bytes).catch((error: unknown) => {
    if (isRefusal(error)) return messageOf(error);
    throw error;
  });
  if (typeof saved === 'string') return skip(parts, trial, origin.name, saved);
  const { message, raw } = saved;
  const label = NEVER_CAME.exec(labelsOf(message))?.[1];
  if (label) return skip(parts, trial, origin.name, `Gmail keeps it under ${label}, so it would not have come in.`);
  const held = describe(trial, mailbox, message, await mail.past.triage(mailbox, message), origin);
  if (trial.cutoff && held.date < trial.cutoff) return void (await count('older'));
  if (await mails.countDocuments({ _id: held._id })) return void (await count('duplicates'));
  const arrival = await mail.past.arrivalOf(mailbox, message);
  if (arrival && !arrival.email)
    return skip(parts, trial, origin.name, 'Meshflow has had it, and has erased it since.');

  const { people, expiresAt } = held;
  for (let start = 0; start < raw.length; start += PIECE_BYTES) {
    // By the bytes too, so that two copies which are uploaded at once cannot be mixed.
    const _id = `${held._id}/${raw.length}/${String(start).padStart(9, '0')}`;
    const data = raw.subarray(start, start + PIECE_BYTES);
    await unlessDuplicate(pieces.insertOne({ _id, mail: held._id, trial: trial._id, people, data, expiresAt }));
  }
  if (!(await unlessDuplicate(mails.insertOne({ ...held, size: raw.length })))) return void (await count('duplicates'));
  const $inc = { 'held.messages': 1, 'held.bytes': raw.length };
  const now = await trials.findOneAndUpdate({ _id: trial._id }, { $inc }, { projection: { held: 1 } });
  if (!now) return remove(parts, { _id: held._id });
  if (now.held.messages > roomOf(trial) * SLACK || now.held.bytes > MAX_HELD_BYTES * SLACK)
    await dropOldest(parts, trial);
}

export const roomOf = ({ limit }: TrialRecord): number => Math.max(limit * HELD_PER_MAIL, MIN_HELD);

export async function skip({ trials }: TrialParts, { _id }: TrialRecord, name: string, reason: string): Promise<void> {
  const item = { name: cut(name, 300), reason: cut(reason, 500) };
  await trials.updateOne(
    { _id, skipped: { $ne: item } },
    { $inc: { skippedCount: 1 }, $push: { skipped: { $each: [item], $slice: MAX_SKIPS_LISTED } } },
  );
}

function describe(
  trial: TrialRecord,
  mailbox: Mailbox,
  message: Message,
  { writer, machineAnswer }: Triage,
  { source, receivedAt, isSent }: Origin,
): Omit<HeldMail, 'size'> {
  const { from, messageId, references, body } = message;
  const address = mailbox.content.address.toLowerCase();
  const recipients = [...new Set(message.recipients)];
  const isFromMailbox = withoutTag(from ?? '') === address && writer.address === from;
  const isToMailbox = recipients.some((recipient) => withoutTag(recipient) === address);
  const wentOut = !isToMailbox && (isFromMailbox || SENT.test(labelsOf(message)));
  const isOwn = isSent || wentOut || machineAnswer === 'own mail';
  const isColleague = from !== undefined && writer.address === from && sharesDomain(from, address);
  const side = isOwn ? 'own' : isColleague ? 'colleague' : 'outside';
  const people = [writer.address ?? [], from ?? [], side === 'outside' ? [] : recipients].flat();
  return {
    ...{ _id: stableId(trial._id, identityOf(message)), trial: trial._id, source, expiresAt: trial.expiresAt },
    people: [...new Set(people)].filter((person) => person !== address),
    ...{ side, isToMailbox, isByMachine: machineAnswerOf(message, from) !== undefined },
    ...{ sender: writer.address, from, fromName: writer.name, recipients, messageId, references },
    subject: titleOf(message.subject),
    date: new Date(message.date ?? receivedAt ?? 0),
    ...{ text: cut(body, SHOWN_CHARACTERS), characters: body.length, byMeshflow: isOurs(message) || undefined },
  };
}

/** Mail programs change quoting and white space as they save a message. */
function identityOf({ messageId, from, date = '', subject, body, parts, fingerprint }: Message): string {
  if (!messageId) return fingerprint;
  const names = parts.map(({ name }) => name);
  return JSON.stringify([messageId, from, Date.parse(date), subject, body.replace(/[\s>]+/g, ''), names]);
}

async function dropOldest(parts: TrialParts, trial: TrialRecord): Promise<void> {
  const kept = { messages: 0, bytes: 0 };
  const dropped: string[] = [];
  const newestFirst = parts.mails.find(
    { trial: trial._id },
    { sort: { date: -1, _id: -1 }, projection: { date: 1, size: 1 } },
  );
  for await (const { _id, date, size } of newestFirst) {
    if (dropped.length > 0 || kept.messages >= roomOf(trial) || kept.bytes + size > MAX_HELD_BYTES) dropped.push(_id);
    else [kept.messages, kept.bytes, trial.cutoff] = [kept.messages + 1, kept.bytes + size, date];
  }
  await remove(parts, { _id: { $in: dropped } });
  // An erasure may have made room.
  if (dropped.length === 0) trial.cutoff = undefined;
  const $set = { held: kept, cutoff: trial.cutoff };
  await parts.trials.updateOne({ _id: trial._id }, { $set, $inc: { older: dropped.length } });
}

/** With their bytes and their runs. The mail itself goes last, so a second call finishes a broken one. */
export async function remove(parts: TrialParts, filter: Filter<HeldMail>): Promise<void> {
  const found = await parts.mails.find(filter, { projection: { double: 1 } }).toArray();
  const ids = { $in: found.map(({ _id }) => _id) };
  await parts.pieces.deleteMany({ mail: ids });
  for (const { double } of found) if (double) await clearDouble(parts, double);
  await parts.mails.deleteMany({ _id: ids });
}

/** Undefined once it has been erased. */
export async function reopen({ pieces }: TrialParts, { _id, size, place }: HeldMail): Promise<PastMessage | undefined> {
  const found = await pieces.find({ mail: _id }, { promoteBuffers: true }).toArray();
  const own = found.filter((piece) => piece._id.startsWith(`${_id}/${size}/`)).sort((a, b) => (a._id < b._id ? -1 : 1));
  const raw = Buffer.concat(own.map(({ data }) => data));
  return raw.length === size ? { id: _id, raw, message: await readMessage(raw), answers: place?.answers } : undefined;
}
