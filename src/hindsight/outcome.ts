import { isObject } from '../common/json.js';
import { SYSTEM } from '../mesh/caller.js';
import type { Mesh } from '../mesh/mesh.js';
import type { MeshNode } from '../mesh/node.js';
import type { RunRecord } from '../runs/record.js';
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

/** All that a run, with those it started, has done that anyone outside would notice. */
export interface Outcome {
  status: string;
  purpose?: string;
  escalations: string[];
  replies: { path?: string; body: string }[];
  records: WrittenRecord[];
}

export async function outcomeOf(services: Services, family: [RunRecord, ...RunRecord[]]): Promise<Outcome> {
  const [run] = family;
  const steps = run.kind === 'mail' ? await services.steps.of(run) : [];
  return {
    status: run.status,
    purpose: run.purpose,
    escalations: family.flatMap(({ status, summary }) => (status === 'escalated' ? [summary ?? ''] : [])).sort(),
    replies: steps.flatMap(({ reply, shown }) =>
      reply !== undefined && isObject(shown?.input)
        ? [{ path: reply || undefined, body: String(shown.input.body) }]
        : [],
    ),
    records: await recordsOf(services, family),
  };
}

async function recordsOf({ store }: Services, family: [RunRecord, ...RunRecord[]]): Promise<WrittenRecord[]> {
  const view = family[0].rehearsal?.view;
  const live = store.as(SYSTEM);
  const mesh = store.as(SYSTEM, { view });
  const writes = family.flatMap(({ wrote }) => wrote);
  const records: WrittenRecord[] = [];
  for (const path of new Set(writes.map((write) => write.path))) {
    const own = writes.filter((write) => write.path === path).sort((a, b) => a.version - b.version);
    const [first] = own;
    const last = own.at(-1);
    if (!first || !last) continue;
    const created = first.operation === 'create';
    const before = created ? undefined : (await live.version(path, first.version - 1))?.node;
    const stands = view ? await mesh.get(path) : (await live.version(path, last.version))?.node;
    const after = last.operation === 'delete' ? undefined : stands;
    records.push({ path, created, before, after, number: created ? await numberOf(mesh, after) : undefined });
  }
  return records;
}

async function numberOf(mesh: Mesh, node?: MeshNode): Promise<string | undefined> {
  const field = node && (await mesh.type(node.nodeType))?.content?.numbering?.field;
  const value = field && isObject(node.content) ? node.content[field] : undefined;
  return typeof value === 'string' ? value : undefined;
}
