// Sorts what people have corrected into topics.
import { stableId } from '../../common/hash.js';
import { sweepEach } from '../../common/mongodb/sweep.js';
import { fieldsOf } from '../../hindsight/fields.js';
import { answersByHand } from '../../mail/thread-since.js';
import { SYSTEM } from '../../mesh/caller.js';
import type { MeshNode } from '../../mesh/node.js';
import type { EmailContent } from '../../mail/index.js';
import type { Change } from '../../mesh/mesh.js';
import { isOfType } from '../../mesh/type-name.js';
import { isSettled, LIVE, type RunRecord } from '../../runs/run-record.js';
import { redoOf } from '../../runs/redo.js';
import { findingsOf } from '../../runs/entry-data.js';
import type { ProposalParts } from './parts.js';
import { anotherTurn, type Subject } from './records.js';

const BATCH = 200;
/** A topic keeps so many runs. */
const MAX_RUNS = 12;
/** Clerks correct in a row, and a model should see the row at once. */
const QUIET_MS = 10_000;

/** False if there was nothing to look at. */
export async function noteCorrections(parts: ProposalParts): Promise<boolean> {
  const { runs } = parts;
  const due = await runs
    .find({ learnAt: { $lte: new Date() }, status: { $ne: 'running' } }, { limit: BATCH, sort: { learnAt: 1 } })
    .toArray();
  await sweepEach(due, async (run) => {
    const isMail = run.kind === 'mail' && !run.rehearsal && run.email !== undefined;
    for (const subject of isMail ? await subjectsOf(parts, run) : []) await addToTopic(parts, run, subject);
    await runs.updateOne({ _id: run._id, learnAt: run.learnAt }, { $unset: { learnAt: true } });
  });
  return due.length > 0;
}

async function addToTopic(
  { topics, proposals, providers }: ProposalParts,
  run: RunRecord,
  subject: Subject,
): Promise<void> {
  const { kind, purpose = '', name = '' } = subject;
  if (!providers.serving && kind !== 'sorting' && kind !== 'judgement') return;
  const _id = stableId(run.space, kind, purpose, name);
  if (await proposals.findOne({ topic: _id, sources: run._id, decided: { $exists: true } })) return;
  const dueAt = new Date(Date.now() + (providers.serving && kind !== 'sorting' ? QUIET_MS : 0));
  await topics.updateOne(
    { _id },
    { $setOnInsert: { ...subject, space: run.space, runIds: [], turn: 0 } },
    { upsert: true },
  );
  const news = anotherTurn(dueAt);
  const more = { $push: { runIds: { $each: [run._id], $slice: -MAX_RUNS } } };
  const { matchedCount } = await topics.updateOne({ _id, runIds: { $ne: run._id } }, { ...news, ...more });
  // A person's answer may give a new purpose its reply.
  if (matchedCount === 0 && kind === 'unsorted') await topics.updateOne({ _id }, news);
}

async function subjectsOf(parts: ProposalParts, run: RunRecord): Promise<Subject[]> {
  const redo = redoOf(run);
  const { purpose } = run;
  if (!purpose) return isUnsorted(run) ? [{ kind: 'unsorted' }] : [];
  const subjects: Subject[] = redo?.purpose ? [{ kind: 'sorting', purpose: redo.purpose }] : [];
  if (run.undone) return run.review === 'refused' && run.status === 'escalated' ? [{ kind: 'refusal', purpose }] : [];

  const values = run.review === 'corrected' ? await correctedValues(parts, run) : [];
  if (values.length > 0) return [...subjects, ...values];
  if (isSettled(run) && (run.editedReply ?? redo?.reply)) return [...subjects, { kind: 'reply', purpose }];
  const mayBeByHand = run.status === 'escalated' || run.discarded !== undefined;
  if (!mayBeByHand || (await answersByHand(parts.store.as(SYSTEM), run)).length === 0) return subjects;
  return [...subjects, { kind: run.discarded ? 'reply' : 'answer', purpose }];
}

/** A person's answer changes nothing in the run of its mail, wherever it was written. */
export async function markAnswered({ runs }: ProposalParts, changes: Change[]): Promise<void> {
  for (const { before, after } of changes) {
    if (before || !after || !isOfType(after, 'Email')) continue;
    const { direction, automated, threadPath: thread, replyTo: email } = after.content as EmailContent;
    if (direction === 'Outbound' && !automated && email)
      await runs.updateOne({ thread, email, ...LIVE }, { $set: { learnAt: new Date() } });
  }
}

/** The purpose step has looked at it, and found none. */
export function isUnsorted({ status, purposes, beganAt, doubt }: RunRecord): boolean {
  return status === 'escalated' && !purposes?.length && beganAt !== undefined && !doubt;
}

/** Those that the person changed, and not those that followed from them. */
async function correctedValues({ entries }: ProposalParts, run: RunRecord): Promise<Subject[]> {
  const { pinned = [], patches = [] } = redoOf(run) ?? {};
  const stored = await entries.of(run);
  const facts = pinned.flatMap((values, request) =>
    Object.keys(values).map((name): Subject => {
      const isJudged = findingsOf(stored, request).some(
        (finding) => finding.name === name && finding.kind === 'judgement',
      );
      return { kind: isJudged ? 'judgement' : 'value', purpose: run.purposes?.[request] ?? run.purpose, name };
    }),
  );
  const fields = patches.flatMap(({ fields: { content } }) => [...fieldsOf({ content } as MeshNode).keys()]);
  return [...facts, ...fields.map((name): Subject => ({ kind: 'value', purpose: run.purpose, name }))];
}
