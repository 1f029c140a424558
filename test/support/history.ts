import type { Client } from '@temporalio/client';
import proto from '@temporalio/proto';

/** A workflow's history as Temporal stores it, one character a byte. */
export async function historyOf(temporal: Client, workflowId: string, runId?: string): Promise<string> {
  const history = await temporal.workflow.getHandle(workflowId, runId).fetchHistory();
  return Buffer.from(proto.temporal.api.history.v1.History.encode(history).finish()).toString('latin1');
}

/** What Temporal's UI shows for each activity of a workflow that has ended, in order. */
export async function labelsOf(temporal: Client, workflowId: string): Promise<string[]> {
  const handle = temporal.workflow.getHandle(workflowId);
  await handle.result();
  const { events } = await handle.fetchHistory();
  return (events ?? []).flatMap((event) => {
    const summary = event.userMetadata?.summary?.data;
    const isActivity = event.activityTaskScheduledEventAttributes ?? event.markerRecordedEventAttributes;
    return isActivity && summary ? (JSON.parse(Buffer.from(summary).toString()) as string) : [];
  });
}
