import { isObject, type JsonObject } from '../common/json.js';
import { SYSTEM } from '../mesh/caller.js';
import type { Mesh } from '../mesh/mesh.js';
import type { MeshNode } from '../mesh/node.js';
import { BUILT_IN } from '../providers/model.js';
import { passagesOf, repliesIn } from '../runs/entry-data.js';
import type { Family } from './family.js';
import type { Services } from './services.js';

export interface WrittenRecord {
  path: string;
  created: boolean;
  /** As it stood before the run, and as the run left it. */
  before?: MeshNode;
  after?: MeshNode;
  /** The value that its type's numbering gave it. */
  number?: string;
}

/** All that a double, with those it started, has done that anyone outside would notice. */
export interface Outcome {
  status: string;
  purposes?: string[];
  escalations: string[];
  urgent?: boolean;
  /** With no model: the one that a person is offered first. */
  passage?: string;
  /** Those that would change something in another system. */
  calls?: string[];
  /** Its mail to parties, its waits and its notices, each under its kind. */
  acts?: JsonObject[];
  replies: { body: string }[];
  records: WrittenRecord[];
}

export async function outcomeOf(services: Services, family: Family): Promise<Outcome> {
  const [{ status, purposes, urgent, engine }] = family;
  const entries = (await Promise.all(family.map((run) => services.entries.of(run)))).flat();
  const calls = entries.flatMap(({ acts, shown, data }) =>
    acts && shown?.tool && !shown.childRun && !(isObject(data) && (data.releases ?? data.act))
      ? `${shown.tool} ${JSON.stringify(shown.input)}`
      : [],
  );
  return {
    ...{ status, purposes, urgent, calls: calls.sort() },
    passage: engine === BUILT_IN ? passagesOf(entries)[0]?.text : undefined,
    escalations: family.flatMap((run) => (run.status === 'escalated' ? [run.summary ?? ''] : [])).sort(),
    replies: repliesIn(entries).map((body) => ({ body })),
    acts: entries.flatMap(({ data }) => (isObject(data) && isObject(data.act) ? [data.act] : [])),
    records: await recordsOf(services, family),
  };
}

async function recordsOf({ store }: Services, family: Family): Promise<WrittenRecord[]> {
  const mesh = store.as(SYSTEM, { view: family[0].rehearsal?.view, isBrief: true });
  const writes = family.flatMap(({ wrote }) => wrote);
  const records: WrittenRecord[] = [];
  for (const path of new Set(writes.map((write) => write.path))) {
    const own = writes.filter((write) => write.path === path).sort((a, b) => a.version - b.version);
    const [first] = own;
    if (!first) continue;
    const created = first.operation === 'create';
    const before = created ? undefined : (await mesh.version(path, first.version - 1))?.node;
    const after = await mesh.get(path);
    records.push({ path, created, before, after, number: created ? await numberOf(mesh, after) : undefined });
  }
  return records;
}

async function numberOf(mesh: Mesh, node?: MeshNode): Promise<string | undefined> {
  const field = node && (await mesh.type(node.nodeType))?.content?.numbering?.field;
  const value = field && isObject(node.content) ? node.content[field] : undefined;
  return typeof value === 'string' ? value : undefined;
}
