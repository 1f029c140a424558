// Ties a delivery report to the reply that it is about.
import { DAY_MS } from '../../common/durations.js';
import { fold } from '../../common/words.js';
import { NOTICE_HEADER } from '../parsing/automated.js';
import { headerValues, type Message } from '../parsing/message.js';
import { keyIn, senderKeyOf, type Dispatch, type Records } from '../records.js';
import { OFF_THE_QUEUE, type Outbox } from '../outbound/outbox.js';

/** Servers give up on a message within about five days. */
const REPORTED_WITHIN_MS = 7 * DAY_MS;
const MAX_REPORT_LENGTH = 50_000;
const MAX_CANDIDATES = 100;
const MAX_REASON_LENGTH = 300;

const MESSAGE_ID = /<[^\s<>]{1,200}@[^\s<>]{1,255}>/g;
const ADDRESS = /(?<![\w.+'-])[\w.+'-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}/g;
const DELAY_SUBJECT = /delay|warning|verzoger|retard|retras/;

export interface Bounce {
  reply: Dispatch;
  /** What the server said, or nothing. */
  reason: string;
}

/** Nothing for a report of a delay or of a delivery, and for one about mail that we did not send. */
export async function findBounce(records: Records, mailbox: string, report: Message): Promise<Bounce | undefined> {
  const text = textOf(report);
  // A returned notice names customers, whose replies have not failed.
  if (!reportsFailure(report, text) || text.toLowerCase().includes(NOTICE_HEADER.toLowerCase())) return undefined;
  const ids = [...report.references.slice(-1), ...distinct(text.match(MESSAGE_ID))];
  const addresses = distinct(`${headerValues(report.headers, 'x-failed-recipients').join()} ${text}`.match(ADDRESS));
  const latest = (filter: object): Promise<Dispatch | null> =>
    records.dispatches.findOne({ 'attempt.at': { $exists: true }, ...filter }, { sort: { 'attempt.at': -1 } });
  // A returned message also names the replies before it, and is the latest of them. Some relays give it another id.
  const reply =
    (await latest({ messageKey: { $in: ids.map((id) => keyIn(mailbox, id)) } })) ??
    (await latest({
      mailbox,
      'attempt.at': { $gt: new Date(Date.now() - REPORTED_WITHIN_MS) },
      senderKey: { $in: addresses.map(senderKeyOf) },
    }));
  return reply ? { reply, reason: reasonIn(text) } : undefined;
}

/** Safe to repeat. An attempt whose answer is still to be recorded loses its claim, so it cannot say `Sent` after this. */
export async function markAsFailed(outbox: Outbox, { reply, reason }: Bounce): Promise<void> {
  const problem = `It came back undelivered. ${reason}`.trim();
  await outbox.change(reply.path, {
    from: ['Sending', 'Sent', 'Unknown', 'Failed'],
    // One that has been released again, and has not left yet, is not what came back.
    when: { $or: [{ isHandedOver: true }, { released: { $exists: false } }] },
    email: { status: 'Failed', problem },
    dispatch: { $set: { 'attempt.id': '' }, $unset: { ...OFF_THE_QUEUE, isHandedOver: true } },
  });
}

function textOf({ body, parts }: Message): string {
  const details = parts.filter(({ mediaType }) => /^(message|text)\//.test(mediaType)).slice(0, 5);
  const texts = details.map(({ data }) => data.toString('utf8', 0, MAX_REPORT_LENGTH));
  return [...texts, body.slice(0, MAX_REPORT_LENGTH)].join('\n');
}

function reportsFailure({ subject = '' }: Message, text: string): boolean {
  const actions = [...text.matchAll(/^Action: *(failed|delayed|delivered|relayed|expanded)/gim)];
  if (actions.length > 0) return actions.some(([, action]) => action?.toLowerCase() === 'failed');
  // What follows the colon may be the subject of the returned message.
  return !DELAY_SUBJECT.test(fold(subject.split(':', 1)[0] ?? ''));
}

function reasonIn(text: string): string {
  const [, said = ''] =
    /^Diagnostic-Code: *(?:\w+;)?(.*(?:\r?\n[ \t].*)*)/im.exec(text) ?? /\b(5\d\d[ -].*)/.exec(text) ?? [];
  return said.replace(/\s+/g, ' ').trim().slice(0, MAX_REASON_LENGTH);
}

const distinct = (values: string[] | null): string[] => [...new Set(values)].slice(0, MAX_CANDIDATES);
