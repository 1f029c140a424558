import { MeshflowError } from '../common/errors.js';
import type { Caller } from '../mesh/caller.js';
import type { Mesh } from '../mesh/mesh.js';
import type { NodeRef, NodeVersion } from '../mesh/node.js';
import { idOf } from '../mesh/paths.js';
import { isOfType } from '../mesh/types/type-name.js';
import type { RunRecord } from '../runs/record.js';
import type { Viewer } from '../runs/viewer.js';
import { changedFields, fieldsOf } from './fields.js';
import { historyOf } from './moves.js';
import type { Why } from './reports.js';
import { isRule } from './rules.js';
import type { Services } from './services.js';
import { originOf } from './undo-mark.js';

const LATEST_VERSIONS = 50;
const MAX_READS_EXAMINED = 200;

type Entry = Why['versions'][number];

/** Tells who or what wrote each version of a node, and under which rules. */
export async function why(services: Services, caller: Caller, path: string): Promise<Why> {
  const mesh = services.store.as(caller);
  const viewer = services.viewerFor(caller);
  const history = await historyOf(mesh, path);
  const latest = history.at(-1);
  if (!latest) throw new MeshflowError('not_found', `Not found: ${path}. There is no such node, now or earlier.`);
  const versions: Entry[] = [];
  for (const [index, version] of history.entries()) {
    if (index > 0 && index < history.length - LATEST_VERSIONS) continue;
    const isUpdate = version.operation === 'update';
    versions.push({
      path: version.path,
      version: version.version,
      operation: version.operation,
      moved: (version.movedFrom ?? version.movedTo) ? true : undefined,
      at: version.changedAt,
      by: version.changedBy,
      fields: isUpdate ? changedFields(fieldsOf(history[index - 1]?.node), fieldsOf(version.node)) : [],
      ...(await causeOf(services, { mesh, viewer }, version)),
    });
  }
  return { path: latest.path, text: versions.map(inWords).join('\n\n'), versions };
}

async function causeOf(
  services: Services,
  { mesh, viewer }: { mesh: Mesh; viewer: Viewer },
  version: NodeVersion,
): Promise<Pick<Entry, 'run' | 'undoOf' | 'rules'>> {
  const { runId, undoOf } = originOf(version);
  const record = runId && (await services.runs.findOne({ _id: runId }));
  if (!record || !(await viewer.sees(record))) return { undoOf, rules: [] };
  const { id, title, agent, engine, sender, approvals } = await viewer.run(record);
  const first = (await services.runs.findOne({ _id: record.ancestors[0] ?? id })) ?? record;
  const { email, purpose } = (await viewer.sees(first)) ? first : record;
  const rules = await rulesOf(mesh, await readsAround(services, record, version.moment), purpose);
  const undone = record.undone && { by: record.undone.by, at: record.undone.at };
  return { run: { id, title, agent, engine, email, sender, purpose, approvals, undone }, rules };
}

/** A run may have been handled again since, so this takes the reads of the pass that made the write. */
async function readsAround({ steps }: Services, run: RunRecord, moment: number): Promise<NodeRef[]> {
  const all = await steps.all(run._id);
  const pass = all.find((step) => step.moment >= moment)?.pass ?? run.pass;
  const reads = all.flatMap((step) => (step.pass === pass ? (step.read ?? []) : []));
  return [...new Map(reads.map((read) => [read.path, read])).values()].slice(0, MAX_READS_EXAMINED);
}

async function rulesOf(mesh: Mesh, reads: NodeRef[], purpose?: string): Promise<NodeRef[]> {
  const nodes = await Promise.all(reads.map(async ({ path, version }) => (await mesh.version(path, version))?.node));
  return reads.filter(({ path }, index) => {
    const node = nodes[index];
    return node && isRule(node) && (!isOfType(node, 'Purpose') || idOf(path) === purpose);
  });
}

function inWords({ path, version, operation, moved, at, by, fields, run, undoOf, rules }: Entry): string {
  const deeds = {
    create: moved ? `moved it to ${path}` : `created ${path}`,
    update: `changed ${fields.join(', ') || path}`,
    delete: moved ? `moved it away from ${path}` : `deleted ${path}`,
  };
  const deed = deeds[operation];
  if (undoOf) return `Version ${version}: ${by} undid run ${undoOf} on ${dayAndTime(at)}, which ${deed}.`;
  if (!run) return `Version ${version}: ${by} ${deed} on ${dayAndTime(at)}.`;
  const purpose = run.purpose ? `, whose purpose was '${run.purpose}'` : '';
  return [
    `Version ${version}: run ${run.id} ${deed} on ${dayAndTime(at)}.`,
    run.email
      ? `It came from the mail ${run.email} of ${run.sender}${purpose}. The run is "${run.title}".`
      : `It worked for ${by} on "${run.title}".`,
    rules.length > 0 && `It followed ${rules.map((rule) => `${rule.path} (version ${rule.version})`).join(', ')}.`,
    ...run.approvals.map(
      ({ by: person, approved, tool }) => `${person} ${approved ? 'approved' : 'rejected'} its call to ${tool}.`,
    ),
    run.undone && `The run was undone by ${run.undone.by} on ${dayAndTime(run.undone.at)}.`,
  ]
    .filter(Boolean)
    .join('\n');
}

function dayAndTime(iso: string): string {
  return `${iso.slice(0, 10)} at ${iso.slice(11, 16)} UTC`;
}
