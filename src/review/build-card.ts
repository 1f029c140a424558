import type { Wait } from '../cases/records.js';
import { describeWait, OPEN_WAIT } from '../cases/waits.js';
import { unlessRefused } from '../common/errors.js';
import { stableId } from '../common/hash.js';
import { familyOf } from '../hindsight/family.js';
import { readThread } from '../mail/index.js';
import { purposesOf } from '../mail/purposes.js';
import { BUILT_IN, type ThreadMail } from '../providers/model.js';
import { unconfirmedAmong, type RunRecord } from '../runs/run-record.js';
import { restoreWarnings } from '../runs/restored.js';
import {
  findingsOf,
  handOversOf,
  heldCalls,
  passagesOf,
  requestOf,
  sortingOf,
  type ReadingData,
} from '../runs/entry-data.js';
import type { Entry } from '../runs/entry-log.js';
import type { Viewer } from '../runs/visibility.js';
import { recordsOf, sourceOf } from './card-records.js';
import type { Card } from './card.js';
import type { ReviewParts } from './parts.js';
import { canSendFor, draftOf, draftsOf, sentOf } from './replies.js';
import { changedSources, warningsFor } from './warnings.js';

const MAX_MAILS = 20;

/** All that a reviewer must see of a run, for a viewer who may read all that it touched. */
export async function cardOf(parts: ReviewParts, viewer: Viewer, run: RunRecord): Promise<Card> {
  const { store, runs, mail } = parts;
  const mesh = store.as(viewer.caller);
  const [entries, family, thread, draft, canSend, first, purposes] = await Promise.all([
    parts.entries.of(run),
    familyOf(runs, run),
    run.email ? readThread(mesh, run.email).catch(unlessRefused) : [],
    draftOf(mesh, run),
    canSendFor(mail, run),
    unconfirmedAmong(runs, run.dependsOn),
    purposesOf(mesh, run.space),
  ]);
  // An erased run no longer says what it wrote.
  const wrote = run.email || run.cause ? family.flatMap((member) => member.wrote) : await store.writtenBy(run._id);
  const { records, moreRecords, shownFacts } = await recordsOf(mesh, wrote, entries);
  const warnings =
    run.review === 'open'
      ? [
          ...(await warningsFor(parts, mesh, run, wrote)),
          ...(await changedSources(mesh, entries)),
          ...(await restoreWarnings(parts, run)),
        ]
      : [];
  const reply = draft && { path: draft.path, to: draft.content.to ?? '', body: draft.content.body };
  const after = await Promise.all(
    first.map(async (other) => ({ id: other._id, title: (await viewer.sees(other)) ? other.title : 'Another run' })),
  );
  const mails = await draftsOf(mesh, run);
  const waits = run.hasWaits ? await parts.cases.parts.waits.find({ runId: run._id, ...OPEN_WAIT }).toArray() : [];
  const shown = { warnings, records, reply, mails, after };

  return {
    ...{ ...shown, moreRecords, canSend },
    run: await viewer.run(run),
    stamp: stableId(JSON.stringify([run.pass, run.review, warnings, records, reply, mails])),
    mail: (thread ?? []).slice(-MAX_MAILS).map(shownMail),
    sent: run.spotCheck && (await sentOf(mesh, run)),
    reasons: run.toReview ?? [],
    requests: requestsOf(entries, run, shownFacts),
    next: consequencesOf(run, entries, { count: records.length + moreRecords, to: reply?.to, waits, mails, canSend }),
    purposes: (run.kind === 'mail' ? purposes : []).map(({ id, content }) => ({
      id,
      description: content?.description ?? '',
    })),
  };
}

function shownMail({
  path,
  direction,
  from,
  fromName,
  subject,
  date = '',
  body = '',
  attachments = [],
}: ThreadMail): Card['mail'][number] {
  return { path, direction, from, fromName: fromName as string | undefined, subject, date, body, attachments };
}

function requestsOf(entries: Entry[], run: RunRecord, shownFacts: Set<string>): Card['requests'] {
  const requests = sortingOf(entries)?.requests ?? (run.purpose ? [{ purpose: run.purpose, words: [] }] : []);
  const handOvers = handOversOf(entries);
  return requests.map(({ purpose, words }, request) => {
    const findings = findingsOf(entries, request);
    const own = (entries as Entry<ReadingData | null>[]).filter(({ key }) => requestOf(key) === request);
    const prose = new Map(own.flatMap(({ data }) => data?.unreadProse ?? []).map((page) => [page.path, page]));
    return {
      ...{ purpose, words, prose: [...prose.values()], passages: passagesOf(entries, request) },
      values: findings.flatMap((finding) => {
        if (finding.kind !== 'value' || shownFacts.has(`${request} ${finding.name}`)) return [];
        const { name, title, value, schema, origin } = finding;
        return { name, title, value, schema, source: origin && sourceOf(origin) };
      }),
      judgements: findings.flatMap((finding) => {
        if (finding.kind !== 'judgement') return [];
        const { name, ask, value, choices, origin } = finding;
        const by = origin.kind === 'person' ? 'person' : run.engine === BUILT_IN ? 'matcher' : 'model';
        return { name, ask, value, choices, words: origin.words, by } as const;
      }),
      handedOver:
        handOvers
          .filter(({ key }) => requestOf(key) === request)
          .map(({ reason }) => reason)
          .join('\n') || undefined,
    };
  });
}

function consequencesOf(
  run: RunRecord,
  entries: Entry[],
  { count, to, waits, mails, canSend }: { count: number; to?: string; waits: Wait[] } & Pick<Card, 'mails' | 'canSend'>,
): string[] {
  if (run.review !== 'open') return [];
  const calls = run.concluded ? heldCalls(entries) : [];
  return [
    count > 0 && `${count === 1 ? 'The record is' : `The ${count} records are`} marked as checked.`,
    ...calls.map(({ data, shown }) => `${data.held.name} is called with ${JSON.stringify(shown?.input)}.`),
    ...mails.map((mail) =>
      canSend
        ? `A mail is sent to ${[mail.to, mail.cc ?? []].flat().join(', ')}.`
        : `The mail to ${mail.to} stays a draft.`,
    ),
    ...waits.map(describeWait),
    to !== undefined &&
      (canSend ? `The reply is sent to ${to}.` : 'The reply stays a draft, since the mailbox has no SMTP server.'),
    (run.concluded?.status === 'escalated' || run.concluded?.needsPerson === true || !run.concluded) &&
      !run.handled &&
      'The mail still needs a person.',
  ].filter((line) => line !== false);
}
