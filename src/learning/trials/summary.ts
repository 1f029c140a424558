// The report of a trial, for one reader.
import type { Page } from '../../common/page.js';
import { paced } from '../../common/paced.js';
import { cut } from '../../mail/parsing/message.js';
import type { Viewer } from '../../runs/visibility.js';
import { describeGroup, headingOf, TYPICAL_MAIL } from './groups.js';
import { TO_TRY, type Details, type HeldMail, type Result, type TrialParts, type TrialRecord } from './records.js';
import type { Trial, TrialGroup, TrialOutcome, TriedMail } from './reports.js';

const MAX_REASONS = 30;
const MAX_GROUPS = 50;
const REASON_CHARACTERS = 200;
const MAX_ANSWERS = 10;
const NO_DETAILS: Details = { records: [], replies: [], calls: [] };

type Findings = NonNullable<Trial['findings']>;

export interface MailFilter {
  outcome?: TrialOutcome;
  purpose?: string;
  group?: number;
  limit: number;
  cursor?: number;
}

type Tally = Pick<Trial, 'counts' | 'planned' | 'tried' | 'costUsd'>;

export function nothingTried(planned = 0): Tally {
  return {
    counts: { handled: 0, handedOver: 0, noPurpose: 0, setAside: 0, unknown: 0 },
    planned,
    tried: 0,
    costUsd: 0,
  };
}

export async function countsOf({ mails }: TrialParts, trial: string): Promise<Tally> {
  const sums = await mails
    .aggregate<{ _id: TrialOutcome | null; count: number; costUsd: number }>([
      { $match: { trial, ...TO_TRY } },
      { $group: { _id: '$result.outcome', count: { $sum: 1 }, costUsd: { $sum: '$result.costUsd' } } },
    ])
    .toArray();
  const total = nothingTried();
  for (const { _id, count, costUsd } of sums) {
    total.planned += count;
    total.costUsd += costUsd;
    if (_id) [total.counts[_id], total.tried] = [count, total.tried + count];
  }
  return total;
}

/** A run has the mailbox's rights, and must not lend them. */
async function mayRead(viewer: Viewer, { used }: Result): Promise<boolean> {
  return (await viewer.readable(used.map((path) => ({ path })))).length === used.length;
}

export async function findingsOf(parts: TrialParts, trial: TrialRecord, viewer: Viewer): Promise<Findings> {
  const purposes = new Map<string, Findings['purposes'][number]>();
  const reasons = new Map<string, Findings['reasons'][number]>();
  const tried = new Set<string>();
  let [withheld, ungrouped] = [0, 0];
  const all = parts.mails.find({ trial: trial._id, ...TO_TRY }, { projection: { text: 0, 'result.details': 0 } });
  for await (const { _id, result, group } of paced(all)) {
    if (!result) continue;
    tried.add(_id);
    const { outcome } = result;
    if (outcome === 'noPurpose' && (group?.number ?? Infinity) > MAX_GROUPS) ungrouped++;
    if (!(await mayRead(viewer, result))) {
      withheld++;
      continue;
    }
    for (const purpose of result.purposes) {
      const row = purposes.get(purpose) ?? { purpose, handled: 0, handedOver: 0 };
      if (outcome === 'handled' || outcome === 'handedOver')
        purposes.set(purpose, { ...row, [outcome]: row[outcome] + 1 });
    }
    if (!result.reason || outcome === 'noPurpose') continue;
    const reason = kindOf(result.reason);
    reasons.set(outcome + reason, { outcome, reason, count: (reasons.get(outcome + reason)?.count ?? 0) + 1 });
  }
  return {
    purposes: [...purposes.values()].sort((a, b) => b.handled + b.handedOver - a.handled - a.handedOver),
    reasons: [...reasons.values()].sort((a, b) => b.count - a.count).slice(0, MAX_REASONS),
    groups: await groupsIn(parts, trial),
    ...{ ungrouped, withheld },
    ...(await answerTimes(parts, trial._id, tried)),
  };
}

/** A reason without what differs from mail to mail: quotations, numbers and addresses. */
function kindOf(reason: string): string {
  const [first = ''] = reason.split('\n', 1);
  const general = cut(first, 4 * REASON_CHARACTERS)
    .replace(/"[^"]*"/g, '…')
    .replace(/\S+/g, (word) => (/[\d@]/.test(word) ? `…${/[.,:;?!]$/.exec(word)?.[0] ?? ''}` : word));
  return cut(general, REASON_CHARACTERS);
}

export async function groupsIn({ mails }: TrialParts, { _id: trial, made }: TrialRecord): Promise<TrialGroup[]> {
  const shown = { trial, 'group.number': { $lte: MAX_GROUPS } };
  const [sizes, typical] = await Promise.all([
    mails
      .aggregate<{ _id: number; count: number }>([
        { $match: shown },
        { $group: { _id: '$group.number', count: { $sum: 1 } } },
        { $sort: { count: -1, _id: 1 } },
      ])
      .toArray(),
    mails.find({ ...shown, ...TYPICAL_MAIL }, { sort: { 'group.rank': 1 }, projection: { result: 0 } }).toArray(),
  ]);
  return sizes.map(({ _id: number, count }) => {
    const own = typical.filter(({ group }) => group?.number === number);
    return { ...describeGroup(number, count, own), made: made?.[number] };
  });
}

async function answerTimes(
  { mails }: TrialParts,
  trial: string,
  tried: Set<string>,
): Promise<Pick<Findings, 'answered' | 'medianAnswerSeconds'>> {
  const byPeople = { trial, 'place.answers': { $exists: true }, byMeshflow: { $exists: false } };
  const first = new Map<string, number | undefined>();
  for await (const { place } of mails.find(byPeople, { sort: { date: -1 }, projection: { place: 1 } }))
    if (place?.answers && tried.has(place.answers)) first.set(place.answers, place.afterSeconds);
  const times = [...first.values()].filter((seconds) => seconds !== undefined).sort((a, b) => a - b);
  return { answered: first.size, medianAnswerSeconds: times[Math.floor((times.length - 1) / 2)] };
}

/** Newest first. */
export async function triedMail(
  { mails }: TrialParts,
  trial: string,
  viewer: Viewer,
  { outcome, purpose, group, limit, cursor = Infinity }: MailFilter,
): Promise<Page<TriedMail>> {
  const filter = {
    ...{ trial, 'place.index': { $lt: cursor }, result: { $exists: true } },
    ...{ 'result.outcome': outcome, 'result.purposes': purpose, 'group.number': group },
  };
  const found = await mails.find(filter, { sort: { 'place.index': -1 }, limit: limit + 1 }).toArray();
  const page = found.slice(0, limit);
  const ofPage = {
    'place.thread': { $in: page.flatMap(({ place }) => place?.thread ?? []) },
    'place.answers': { $in: page.map(({ _id }) => _id) },
  };
  const answers = await mails.find(ofPage, { sort: { date: 1 } }).toArray();
  const items: TriedMail[] = [];
  for (const mail of page) {
    if (!mail.result) continue;
    const isOpen = await mayRead(viewer, mail.result);
    // That it matches the filter would tell its purpose.
    if (isOpen || purpose === undefined) items.push(describeMail(mail, mail.result, isOpen, answers));
  }
  return { items, next: found.length > limit ? String(page.at(-1)?.place?.index) : undefined };
}

function describeMail(mail: HeldMail, result: Result, isOpen: boolean, answers: HeldMail[]): TriedMail {
  const { outcome, reason, purposes, costUsd, wasHandled, details } = result;
  const own = answers.filter(({ place }) => place?.answers === mail._id).slice(0, MAX_ANSWERS);
  return {
    ...{ ...headingOf(mail), text: mail.text, outcome, costUsd, wasHandled, group: mail.group?.number },
    ...(isOpen ? { reason, purposes } : { isWithheld: true, purposes: [] }),
    ...(isOpen && details ? (JSON.parse(details) as Details) : NO_DETAILS),
    answers: own.map(({ from, text, place, byMeshflow }) => ({
      from,
      text,
      afterSeconds: place?.afterSeconds,
      byMeshflow,
    })),
  };
}
