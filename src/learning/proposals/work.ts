// The chore that takes corrections to proposals, and those through their rehearsals.
import type { Collection, Filter, UpdateFilter } from 'mongodb';
import { MeshflowError } from '../../common/errors.js';
import { RELEASED, withClaim } from '../../mesh/storage/claims.js';
import type { ProposalParts } from './parts.js';
import { propose } from './propose.js';
import type { ProposalRecord, Topic } from './records.js';
import { advance, forgetRounds } from './rehearse.js';
import { noteCorrections } from './topics.js';

const AFTER_FAULT_MS = 60_000;

type Work = Pick<Topic & ProposalRecord, '_id' | 'dueAt' | 'heldUp' | 'claim' | 'claimedUntil'>;

/** One proposal at a time, so that live mail keeps the workers. */
export async function learn(parts: ProposalParts): Promise<void> {
  const { proposals, topics, signal } = parts;
  while (!signal.aborted) {
    const steps = [
      await noteCorrections(parts),
      await onNext(parts, proposals, (proposal) => advanceFully(parts, proposal)),
      await onNext(parts, topics, (topic) => propose(parts, topic)),
    ];
    await forgetRounds(parts);
    if (!steps.includes(true)) return;
  }
}

/** Until it is ready, is dropped, or has to wait for a rehearsal. */
async function advanceFully(parts: ProposalParts, proposal: ProposalRecord): Promise<void> {
  const rehearsing = { _id: proposal._id, status: 'rehearsing' as const };
  await advance(parts, proposal);
  const next = await parts.proposals.findOne(rehearsing);
  if (next && !next.round) return advanceFully(parts, next);
  await parts.proposals.updateOne(rehearsing, { $set: { dueAt: new Date() } });
}

/** What fails is put off, with the reason, and holds up nothing else. False if nothing was due. */
function onNext<Document extends Work>(
  { logger, signal }: ProposalParts,
  collection: Collection<Document>,
  work: (document: Document) => Promise<void>,
): Promise<boolean> {
  const filter = { dueAt: { $lte: new Date() } } as Filter<Document>;
  return withClaim(collection, { filter, limit: 1, sort: { dueAt: 1 } }, async ([document]) => {
    if (!document) return;
    const update: UpdateFilter<Work> = await work(document).then(
      () => ({ $unset: { ...RELEASED, heldUp: '' } }),
      (error: unknown) => {
        if (signal.aborted) throw error;
        const isKnown = error instanceof MeshflowError;
        if (!isKnown) logger.warn({ err: error }, 'Work on a proposal failed');
        const heldUp = isKnown ? error.message : 'It failed, and is tried again. The log says why.';
        return { $set: { heldUp, dueAt: new Date(Date.now() + AFTER_FAULT_MS) }, $unset: RELEASED };
      },
    );
    await (collection as unknown as Collection<Work>).updateOne({ _id: document._id }, update);
  });
}
