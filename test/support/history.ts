import type { Client } from '@temporalio/client';
import proto from '@temporalio/proto';

/** A workflow's history as Temporal stores it, one character a byte. */
export async function historyOf(temporal: Client, workflowId: string, runId?: string): Promise<string> {
  const history = await temporal.workflow.getHandle(workflowId, runId).fetchHistory();
  return Buffer.from(proto.temporal.api.history.v1.History.encode(history).finish()).toString('latin1');
}
