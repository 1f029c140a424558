// A proposal before it is stored, and the checks that it has to pass.
import { MeshflowError } from '../../common/errors.js';
import { checkEdits } from '../../hindsight/edits.js';
import { ADMIN, SYSTEM } from '../../mesh/caller.js';
import type { MeshNode } from '../../mesh/node.js';
import { partitionOf, pathKey } from '../../mesh/paths.js';
import { unlessDuplicate } from '../../common/mongodb/duplicate-key.js';
import { isOfType } from '../../mesh/type-name.js';
import { personalIn } from '../../reading/index.js';
import type { RunRecord } from '../../runs/run-record.js';
import { editsOf, type Edits } from './edits.js';
import { wordsOfRun } from './known-mails.js';
import type { ProposalParts } from './parts.js';
import { BY_SENDER, type ProposalRecord } from './records.js';

export type Idea = Pick<
  ProposalRecord,
  'path' | 'edit' | 'reason' | 'wordedBy' | 'sources' | 'screened' | 'suggestedIn'
>;

const MAX_READS_EXAMINED = 200;

/** Refuses an edit that could not be saved, or that names a customer of the runs which its author has `seen`. */
export async function checkIdea(parts: ProposalParts, idea: Idea, seen: RunRecord[]): Promise<Edits> {
  const made = await editsOf(parts.store.as(SYSTEM), idea);
  await checkEdits(parts, ADMIN, made.edits);
  if (idea.wordedBy !== BY_SENDER) await requireAnonymous(parts, { ...idea, adds: made.adds }, seen);
  return made;
}

export async function requireAnonymous(
  parts: ProposalParts,
  { path, adds, reason }: Pick<ProposalRecord, 'path' | 'adds' | 'reason'>,
  seen: RunRecord[],
): Promise<void> {
  const said = await Promise.all(seen.map((run) => wordsOfRun(parts, run)));
  const nodes = [await parts.store.as(SYSTEM).get(path), ...(await pagesOf(parts, seen))];
  const personal = personalIn(`${adds}\n${reason}`, {
    mails: said.flatMap(({ thread }) => thread),
    values: said.flatMap(({ values }) => values),
    rules: JSON.stringify(nodes.map((node) => node?.content)).replaceAll('\\n', '\n'),
  });
  if (personal.length === 0) return;
  throw new MeshflowError(
    'invalid_input',
    `Every sender's run can read a rule, so it may hold no customer's name, address or number. Leave out: ${personal.join(', ')}.`,
  );
}

/** Safe to repeat. */
export async function storeIdea(parts: ProposalParts, _id: string, idea: Idea, topic?: string): Promise<void> {
  const { where, removes, adds, version: triedOn } = await editsOf(parts.store.as(SYSTEM), idea);
  const key = pathKey(idea.path);
  const place = { _id, key, space: partitionOf(key), topic, where, removes, adds, triedOn };
  const state = { status: 'rehearsing' as const, attempt: 0, findings: [], createdAt: new Date(), dueAt: new Date() };
  await unlessDuplicate(parts.proposals.insertOne({ ...idea, ...place, ...state }));
}

/** The pages that the runs followed, as they stand today. */
export async function pagesOf({ store }: ProposalParts, runs: RunRecord[]): Promise<MeshNode[]> {
  const mesh = store.as(SYSTEM, { isBrief: true });
  const purposes = new Set((await store.instancesOf('Purpose')).map(({ path }) => pathKey(path)));
  const keys = runs.flatMap(({ read }) =>
    read
      .map(({ key }) => key)
      .filter((key) => !purposes.has(key))
      .slice(0, MAX_READS_EXAMINED),
  );
  const nodes = await Promise.all([...new Set(keys)].map((key) => mesh.get(key)));
  return nodes.flatMap((node) => (node && (isOfType(node, 'Instructions') || isOfType(node, 'Skill')) ? node : []));
}
