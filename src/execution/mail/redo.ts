// What differs when a mail is handled again after a verdict.
import { isRefusal } from '../../common/errors.js';
import { isObject } from '../../common/json.js';
import { SYSTEM } from '../../mesh/caller.js';
import type { Mesh, SessionOptions } from '../../mesh/mesh.js';
import type { TypeNode } from '../../mesh/node-type.js';
import type { MeshNode, NodeInput, WriteRef } from '../../mesh/node.js';
import { samePath } from '../../mesh/paths.js';
import { type RunRecord, unconfirmedAmong } from '../../runs/run-record.js';
import { redoOf } from '../../runs/redo.js';
import {
  handOversOf,
  isRedoneCall,
  requestOf,
  VERDICT_KEY,
  type CallData,
  type VerdictData,
} from '../../runs/entry-data.js';
import type { CallAtHand } from '../calls/make-call.js';
import { Stop, type Course, type Performed } from '../course.js';
import type { Session } from '../session.js';
import { markOf } from '../under-review.js';

/** The run keeps only its last verdict, so each pass keeps the one that it follows from. */
export function noteVerdict(course: Course): void {
  const { reviewed } = course.run;
  const kind = redoOf(course.run)?.verdict?.kind;
  if (!kind || !reviewed) return;
  course.note<VerdictData>({
    key: VERDICT_KEY,
    data: { ...reviewed, state: kind === 'correct' ? 'corrected' : 'refused' },
  });
}

/** A call that cannot be taken back is not made twice. */
export function doneBefore({ run }: Course, at: CallAtHand): Performed<CallData> | undefined {
  const { recorded, tool } = at;
  const kind = redoOf(run)?.verdict?.kind;
  if (!run.redo || !recorded || recorded.data.held || (recorded.shown?.isError && !recorded.data.isUnknown))
    return undefined;
  // A refusal has undone all that was done within the mesh.
  const stands =
    kind === 'refuse' || recorded.moment < (run.beganAt ?? 0)
      ? tool.effect === 'outside'
      : !isRedoneCall(recorded) && (recorded.acts || recorded.wrote);
  if (!stands) return undefined;
  const { shown, data, wrote, acts, isPartial, filesRead } = recorded;
  return { shown, data: { ...data, releases: at.terms.releases }, wrote, acts, isPartial, filesRead };
}

/** A session in which Create writes anew the record that the same request made before, with its path and number. */
export function keepingPaths(course: Course, { key, tool }: CallAtHand, options: SessionOptions): Session | undefined {
  const { run, journal, services } = course;
  const taken = journal.all().flatMap(({ wrote = [] }) => wrote.map(({ path }) => path));
  const kept = tool.name === 'Create' ? (redoOf(run)?.kept ?? []) : [];
  const free = kept.filter(({ request, path }) => request === requestOf(key) && !taken.includes(path));
  if (free.length === 0) return undefined;

  const session = course.session({ ...options, hidden: [] });
  const signed = { runId: run._id, onBehalfOf: run.caller.userId, uncheckedBy: markOf(run) };
  // A policy may let mail create records but not change them. What a model writes stays within the sender's rights.
  const writer = options.isStep
    ? services.store.as(SYSTEM, {
        ...options,
        ...signed,
        onWrite: (change) => (session.note(change), options.onWrite?.(change)),
      })
    : session.mesh;

  async function create(input: NodeInput<unknown>): Promise<MeshNode> {
    const type = await session.mesh.type(input.nodeType);
    const own = free.find(({ nodeType }) => type && samePath(nodeType, type.path));
    if (!own || !type) return session.mesh.create(input);
    const all = services.store.as(SYSTEM, signed);
    if (!(await all.get(own.path))) {
      if (options.dryRun) return session.mesh.create(input);
      await all.restore(own.path, ((await all.versions(own.path))[0]?.version ?? 0) - 1);
    }
    const { after } = await writer.edit(own.path, (stored) => rewritten(stored, input, type));
    course.hidden = course.hidden.filter((path) => options.dryRun || path !== own.path);
    if (!session.wrote.length)
      session.wrote.push({ path: own.path, version: after?.version ?? 0, operation: 'update' });
    return after as MeshNode;
  }
  return { ...session, mesh: Object.assign(Object.create(session.mesh) as Mesh, { create }) };
}

function rewritten(
  stored: MeshNode,
  { name, description, content }: NodeInput<unknown>,
  type: TypeNode,
): NodeInput<unknown> {
  const { numbering, owners = [], defaultValues } = type.content ?? {};
  if (!isObject(content) || !isObject(stored.content)) return { ...stored, name, description, content };
  const fixed = Object.entries(stored.content).filter(([field]) => field === numbering?.field || field === owners[0]);
  return { ...stored, name, description, content: { ...defaultValues, ...content, ...Object.fromEntries(fixed) } };
}

/** Makes the corrections that no fact stands for, and removes the records that the pages no longer make. */
export async function finishCorrections(course: Course): Promise<void> {
  const { run, services, journal } = course;
  const redo = redoOf(run);
  if (!redo || redo.patches.length + redo.kept.length === 0) return;

  await course.enter(
    `corrections-${run.resumed?.moment ?? 0}`,
    { label: 'Make the corrections', pace: 'quick' },
    async () => {
      const written = journal.all().flatMap(({ wrote = [] }) => wrote.map(({ path }) => path));
      const wrote: WriteRef[] = [];
      const signed = { runId: run._id, onBehalfOf: run.reviewed?.by, uncheckedBy: markOf(run) };
      const mesh = services.store.as(SYSTEM, signed);
      const faults: string[] = [];
      const noting = (error: unknown): void => {
        if (!isRefusal(error)) throw error;
        if (error.code !== 'not_found') faults.push(error.message);
      };
      for (const { path } of redo.kept) {
        // What people have put below it since is theirs.
        if (!written.includes(path) && (await mesh.branches(path, { limit: 1 })).length === 0)
          await mesh.delete(path).catch(noting);
      }
      for (const { path, fields } of redo.patches.filter(
        (patch) => written.includes(patch.path) || !redo.kept.some(({ path }) => path === patch.path),
      )) {
        await mesh
          .patch(path, fields)
          .then(({ version }) => wrote.push({ path, version, operation: 'update' }), noting);
      }
      if (faults.length > 0)
        throw new Stop({ status: 'escalated', summary: `A correction could not be made. ${faults.join(' ')}` });
      const text = redo.patches.map(({ path, fields }) => `${path}: ${JSON.stringify(fields)}`).join('\n');
      return {
        shown: wrote.length > 0 ? { kind: 'review', label: `Corrected by ${run.reviewed?.by}`, text } : undefined,
        data: null,
        wrote,
      };
    },
  );
}

/** Whether the run may be released on the word of the person who corrected it, who has not seen it since. */
export async function doesCorrectionStand({ run, services }: Course): Promise<boolean> {
  const redo = redoOf(run);
  if (redo?.verdict?.kind !== 'correct' || run.resumed) return false;
  const handOvers = handOversOf(await services.entries.of(run));
  if (handOvers.some(({ key }) => !redo.handedOver.includes(key))) return false;
  return (await unconfirmedAmong(services.runs, run.dependsOn)).length === 0;
}

export function reasonsOfRedo(run: RunRecord): string[] {
  return redoOf(run)?.verdict?.kind === 'correct' ? ['A person corrected it, and it was done again.'] : [];
}
