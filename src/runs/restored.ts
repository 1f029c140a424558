// A restored database knows nothing of what was sent after its backup, so a person looks at whatever could repeat that.
import { DAY_MS, MINUTE_MS } from '../common/durations.js';
import { SYSTEM } from '../mesh/caller.js';
import type { MeshStore } from '../mesh/mesh.js';
import type { RunRecord } from './run-record.js';

/** Deadlines and schedules that were missed start their runs within this time. */
const CATCHING_UP_MS = 15 * MINUTE_MS;
/** The backlog of a mailbox is long read by then, so each mail's date need no longer be looked up. */
const BACKLOG_MS = 7 * DAY_MS;

const MAY_REPEAT =
  'It is older than the last restore from a backup, so it may have been dealt with already. Look in the sent mail first.';

interface Parts {
  store: MeshStore;
  restoredAt?: Date;
}

export async function restoreWarnings(parts: Parts, run: RunRecord): Promise<string[]> {
  return (await mayRepeat(parts, run)) ? [MAY_REPEAT] : [];
}

async function mayRepeat({ store, restoredAt }: Parts, { kind, createdAt, email }: RunRecord): Promise<boolean> {
  if (!restoredAt) return false;
  const since = createdAt.getTime() - restoredAt.getTime();
  if (since < (kind === 'event' ? CATCHING_UP_MS : 0)) return true;
  if (!email || since > BACKLOG_MS) return false;
  const mail = await store.as(SYSTEM).get<{ date: string }>(email);
  return new Date(mail?.content?.date ?? 0) < restoredAt;
}
