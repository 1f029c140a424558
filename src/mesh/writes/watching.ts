import type { ClientSession } from 'mongodb';
import type { Context } from '../context.js';
import type { TypeContent } from '../node-type.js';
import type { MeshNode, NodeVersion } from '../node.js';
import type { Write } from '../storage/storage.js';

export interface WatchedWrite {
  before?: MeshNode;
  version: NodeVersion;
  /** Undefined for a built-in type. */
  type?: TypeContent;
  /** The node awaits a review, before the write or after it. */
  isUnchecked: boolean;
}

export interface WatchedCommit {
  writes: WatchedWrite[];
  instancesOf: Context['instancesOf'];
}

type InTransaction = (transaction: ClientSession) => Promise<void>;

/** Sees each commit outside views before it is stored, and may give more to store with it. */
export type CommitWatcher = (commit: WatchedCommit) => Promise<InTransaction | undefined>;

export async function watch(watchers: CommitWatcher[], context: Context, writes: Write[]): Promise<InTransaction[]> {
  if (watchers.length === 0) return [];
  const watched = writes.map(({ before, version, uncheckedBy }) => {
    const type = context.storedTypes.resolve(version.node.nodeType);
    const isUnchecked = Boolean(uncheckedBy?.length || before?.uncheckedBy?.length);
    return { before: before?.node, version, type: type?.builtIn ? undefined : type?.rules, isUnchecked };
  });
  const given = await Promise.all(
    watchers.map((watcher) => watcher({ writes: watched, instancesOf: context.instancesOf })),
  );
  return given.filter((store) => store !== undefined);
}
