import type { MongoClient } from 'mongodb';

/** A live commit sends its next command within milliseconds. If it was only slow, it starts again. */
const ABANDONED_AFTER_MS = 3_000;

/**
 * The transaction of a process that died keeps its locks for a minute or more, and whoever takes over its work needs
 * those very locks. This ends such transactions, and only those of clients with our `appName`.
 */
export async function abortAbandoned(client: MongoClient): Promise<void> {
  const { appName } = client.options;
  if (!appName) return;
  const admin = client.db('admin');
  const abandoned = await admin
    .aggregate<{ lsid: { id: unknown } }>([
      { $currentOp: { idleSessions: true } },
      { $match: { appName, active: false, 'transaction.timeInactiveMicros': { $gt: ABANDONED_AFTER_MS * 1000 } } },
    ])
    .toArray();
  // An empty list would mean every session.
  if (abandoned.length > 0) await admin.command({ killSessions: abandoned.map(({ lsid: { id } }) => ({ id })) });
}
