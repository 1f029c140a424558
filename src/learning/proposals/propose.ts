// Turns a topic's corrections into a proposal.
import { unlessRefused } from '../../common/errors.js';
import { stableId } from '../../common/hash.js';
import type { RunRecord } from '../../runs/run-record.js';
import { examplesForJudge, examplesForPurpose } from './from-mail.js';
import { amendmentFor } from './from-model.js';
import { storeIdea, type Idea } from './idea.js';
import { newPurposeFor, SEVERAL } from './new-purpose.js';
import type { ProposalParts } from './parts.js';
import { BY_SENDER, type Topic } from './records.js';
import { drop } from './rehearse.js';
import { isUnsorted } from './topics.js';

const WHILE_REHEARSING_MS = 2_000;

export async function propose(parts: ProposalParts, topic: Topic): Promise<void> {
  const { proposals, topics } = parts;
  const { _id, turn, doneTurn = 0 } = topic;
  if (await proposals.findOne({ topic: _id, status: 'rehearsing' }))
    return void (await topics.updateOne({ _id }, { $set: { dueAt: new Date(Date.now() + WHILE_REHEARSING_MS) } }));

  // Most hand-overs are as they should be, and any stranger can cause one. So it takes several to cost a call.
  const isDue = !['unsorted', 'answer'].includes(topic.kind) || turn - doneTurn >= SEVERAL;
  const id = stableId(_id, String(turn));
  if (isDue && !(await proposals.findOne({ _id: id }))) await makeProposal(parts, topic, id);
  await topics.updateOne({ _id, turn }, { $set: { doneTurn: isDue ? turn : doneTurn }, $unset: { dueAt: true } });
}

async function makeProposal(parts: ProposalParts, topic: Topic, id: string): Promise<void> {
  const stored = { _id: { $in: topic.runIds }, email: { $exists: true } };
  const runs = await parts.runs.find(stored, { sort: { order: 1 } }).toArray();
  if (runs.length === 0 || (await extend(parts, topic, runs))) return;
  const idea = await ideaFor(parts, topic, runs);
  // It is refused for a sentence that the rule has already.
  if (idea) await storeIdea(parts, id, idea, topic._id).catch(unlessRefused);
  else if (topic.kind === 'sorting' && !parts.providers.serving)
    await drop(parts, { topic: topic._id, status: 'ready' }, 'No sentence puts a mail of this purpose right any more.');
}

/** A general rule may well cover the new corrections. That is tried first, and costs a rehearsal of those alone. */
async function extend({ proposals }: ProposalParts, topic: Topic, runs: RunRecord[]): Promise<boolean> {
  const general = { topic: topic._id, status: 'ready' as const, wordedBy: { $ne: BY_SENDER } };
  const standing = await proposals.findOne(general);
  const fresh = runs.map(({ _id }) => _id).filter((id) => !standing?.sources.includes(id));
  if (!standing || fresh.length === 0 || topic.kind === 'unsorted') return false;
  const { modifiedCount } = await proposals.updateOne(
    { _id: standing._id, ...general },
    {
      $set: { status: 'rehearsing', isExtended: true, dueAt: new Date() },
      $push: { sources: { $each: fresh } },
      $pull: { findings: { runId: { $in: fresh } } },
    },
  );
  return modifiedCount > 0;
}

async function ideaFor(parts: ProposalParts, topic: Topic, runs: RunRecord[]): Promise<Idea | undefined> {
  const models = parts.providers.serving;
  if (topic.kind === 'sorting') return examplesForPurpose(parts, topic, runs);
  if (!models) return topic.kind === 'judgement' ? examplesForJudge(parts, topic, runs) : undefined;
  if (topic.kind !== 'unsorted') return amendmentFor(parts, models, topic, runs);
  const unsorted = runs.filter(isUnsorted);
  return unsorted.length < SEVERAL ? undefined : newPurposeFor(parts, models, topic, unsorted);
}
