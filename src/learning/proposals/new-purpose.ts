// Asks a model whether some of the mail that fits no purpose makes one.
import { z } from 'zod';
import { MeshflowError } from '../../common/errors.js';
import { forSorting, purposesOf } from '../../mail/purposes.js';
import { SYSTEM } from '../../mesh/caller.js';
import type { Models } from '../../providers/model.js';
import { listOf, objectOf, TEXT } from '../../reading/model/answer-form.js';
import type { RunRecord } from '../../runs/run-record.js';
import { purposePathOf } from '../purpose-nodes.js';
import { askForIdea } from './ask.js';
import { NO_CUSTOMER } from './from-model.js';
import type { Idea } from './idea.js';
import type { ProposalParts } from './parts.js';
import type { Topic } from './records.js';
import { shownCase } from './shown-cases.js';

/** So many mails must be alike. */
export const SEVERAL = 3;

const TASK = `An organisation sorts its mail into the "purposes" below. The "mails" fitted none of them. If at least \
${SEVERAL} of those ask for the same kind of thing, propose a purpose for the largest such group. Otherwise "mails" is empty.

${NO_CUSTOMER}

Answer {"reason": one sentence for the person who decides, "mails": the numbers of the group, "name": two or three words, \
"description": one sentence on the mail that has this purpose, "examples": three short sample sentences, "reply"}. "reply" is "" \
unless the staff gave at least two of the group the same answer and it holds for every such sender. Then it is that answer, in \
general words. With no reply, such mail goes to a person under the new name.`;

const form = z.object({
  reason: z.string().catch(''),
  mails: z.array(z.int()),
  name: z.string().max(60).catch(''),
  description: z.string().max(300).catch(''),
  examples: z.array(z.string().max(300)).max(8).catch([]),
  reply: z.string().max(1_000).catch(''),
});
const format = objectOf({
  ...{ reason: TEXT, mails: listOf({ type: 'integer' }) },
  ...{ name: TEXT, description: TEXT, examples: listOf(TEXT), reply: TEXT },
});

export async function newPurposeFor(
  parts: ProposalParts,
  models: Models,
  topic: Topic,
  runs: RunRecord[],
): Promise<Idea | undefined> {
  const mesh = parts.store.as(SYSTEM);
  const purposes = (await purposesOf(mesh, topic.space))
    .map(forSorting)
    .map(({ id, description }) => ({ id, description }));
  const space = (await mesh.get(topic.space))?.path ?? topic.space;
  const cases = await Promise.all(runs.map((run) => shownCase(parts, run, topic)));
  const mails = cases.map((one, index) => ({ number: index + 1, ...one }));
  return askForIdea(parts, models, {
    ...{ system: TASK, shown: { purposes, mails }, format, form, seen: runs },
    ideaOf({ reason, mails: numbers, name, description, examples, reply }) {
      const places = [...runs.keys()].filter((index) => numbers.includes(index + 1));
      if (places.length < SEVERAL) return undefined;
      if (!name.trim() || !description.trim())
        throw new MeshflowError('invalid_input', 'It has no short name or description.');
      // Senders alone must not word what the next sender is told.
      const isAnswered = places.filter((index) => cases[index]?.personsReply).length > 1;
      const edit = { kind: 'purpose' as const, name, description, examples, reply: (isAnswered && reply) || undefined };
      return {
        path: purposePathOf(space, name),
        edit,
        reason,
        sources: places.flatMap((index) => runs[index]?._id ?? []),
      };
    },
  });
}
