import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { MeshflowError } from '../../common/errors.js';
import { stableId } from '../../common/hash.js';
import { idOf, partitionOf, pathKey } from '../../mesh/paths.js';
import type { RunRecord } from '../../runs/run-record.js';
import { resolvePath } from '../../tools/path-argument.js';
import { defineTool, type Tool } from '../../tools/tool.js';
import { checkIdea, storeIdea } from './idea.js';
import type { ProposalParts } from './parts.js';
import { UNDECIDED } from './records.js';
import { amendmentSchema } from './reports.js';

const MAX_OPEN_IN_SPACE = 50;
const MAX_IN_RUN = 3;
const MAX_REASON_CHARACTERS = 500;

const NOTED =
  'It is now rehearsed on past mail. If it puts a reviewed mail right, a person who may edit the rule is asked. Until then the rule stays as it is.';

export function suggestEditTool(parts: ProposalParts): Tool {
  const { proposals, runs } = parts;
  return defineTool({
    name: 'SuggestEdit',
    mcpName: 'suggest_edit',
    title: 'Suggest an edit to a rule',
    description:
      "Proposes one small edit to a Purpose, Instructions or Skill, for a person to decide on. Changes nothing. Use no customer's name, address or number.",
    input: z.object({ path: z.string(), ...amendmentSchema.shape, reason: z.string().describe('One sentence') }),
    effect: 'write',
    async run({ path: given, reason, ...edit }, context) {
      const { mesh, run, idempotencyKey = randomUUID() } = context;
      const node = await mesh.get(await resolvePath(given, context));
      if (!node) throw new MeshflowError('not_found', `Not found: ${given}`);
      if (reason.length > MAX_REASON_CHARACTERS)
        throw new MeshflowError(
          'invalid_input',
          `\`reason\` may have ${MAX_REASON_CHARACTERS} characters. Say it in one sentence.`,
        );
      const own = run && (await runs.findOne({ _id: run.id }));
      const first = own ? await mailsBehind(parts, own) : [];
      const suggestedIn = own ? (own.ancestors[0] ?? own._id) : undefined;
      const sources = first.map(({ _id }) => _id);
      const idea = { path: node.path, edit, reason, wordedBy: mesh.caller.userId, sources, suggestedIn };
      await checkIdea(parts, idea, first);
      if (run?.isRehearsal) return NOTED;

      // A run that is done again suggests the same once more.
      const id = stableId(mesh.caller.userId, suggestedIn ?? idempotencyKey, node.path, JSON.stringify(edit));
      const others = { _id: { $ne: id }, topic: { $exists: false } };
      if (suggestedIn && (await proposals.countDocuments({ ...others, suggestedIn })) >= MAX_IN_RUN)
        throw new MeshflowError('too_large', `A run may suggest ${MAX_IN_RUN} edits. Go on without this one.`);
      const space = partitionOf(pathKey(node.path));
      if ((await proposals.countDocuments({ ...others, ...UNDECIDED, space })) >= MAX_OPEN_IN_SPACE)
        throw new MeshflowError(
          'too_large',
          `${MAX_OPEN_IN_SPACE} suggestions await a decision already. Try again after that.`,
        );
      await storeIdea(parts, id, idea);
      return run ? NOTED : `Proposal ${id}. ${NOTED}`;
    },
  });
}

/** The runs of the mail that it works for or, in a user's task, has read. */
async function mailsBehind(
  { runs, entries }: ProposalParts,
  { _id, ancestors, inheritedMail }: RunRecord,
): Promise<RunRecord[]> {
  const read = inheritedMail ?? (await entries.mailReadBy([_id]));
  // A mail's run has the id of its Email.
  return runs.find({ _id: { $in: [_id, ...ancestors, idOf(read?.path ?? '')] }, kind: 'mail' }).toArray();
}
