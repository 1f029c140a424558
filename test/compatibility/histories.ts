import { hostname } from 'node:os';
import type { Client } from '@temporalio/client';
import proto from '@temporalio/proto';

const { History } = proto.temporal.api.history.v1;

export interface SavedHistory {
  workflowId: string;
  type: string;
  status: string;
  history: object;
}

/** Every workflow of a Temporal server, without the names and paths of the machine that ran it. */
export async function saveHistories(temporal: Client): Promise<SavedHistory[]> {
  const saved = [];
  for await (const { workflowId, runId, type } of temporal.workflow.list()) {
    const handle = temporal.workflow.getHandle(workflowId, runId);
    const plain = History.toObject(History.fromObject(await handle.fetchHistory()), { longs: String, bytes: String });
    const history = JSON.parse(JSON.stringify(plain, anonymous));
    saved.push({ workflowId, type, status: (await handle.describe()).status.name, history });
  }
  return saved;
}

export const historyOf = ({ history }: SavedHistory) => History.fromObject(history);

/** Workers are named `PID@HOST`, and their own task queues and keys after them. */
function anonymous(key: string, value: unknown): unknown {
  if (key === 'stackTrace') return undefined;
  return typeof value === 'string' ? value.replaceAll(`@${hostname()}`, '@recorder') : value;
}
