// Whether a user's run has met words that a stranger wrote.
import { isObject } from '../common/json.js';
import { isWrittenByMail } from '../mesh/access/senders.js';
import type { MeshNode, NodeRef } from '../mesh/node.js';
import { isOfType } from '../mesh/type-name.js';
import type { RunCollection } from './run-record.js';
import type { EntryLog } from './entry-log.js';

type AnyNode = MeshNode<unknown>;

export function isConversation(node: AnyNode): boolean {
  return isOfType(node, 'Thread') || isOfType(node, 'ThreadMessage');
}

/** As far as the node itself tells. A reply counts, since it has the subject of its mail and may quote it. */
export function bearsMail(node: AnyNode): boolean {
  const content = isObject(node.content) ? node.content : {};
  if (isConversation(node)) return content.correspondent !== undefined;
  if (isOfType(node, 'ActivityLog')) return content.hasReadMail === true;
  return isOfType(node, 'Email') || isWrittenByMail(node);
}

/** Whether one of the runs works for a mail, or has read one in any of its passes. */
export async function hasAnyReadMail(
  { runs, entries }: { runs: RunCollection; entries: EntryLog },
  ids: string[],
): Promise<boolean> {
  if (ids.length === 0) return false;
  const fromTheStart = [{ inheritedMail: { $exists: true } }, { 'caller.confinement': { $exists: true } }];
  const known = await runs.findOne({ _id: { $in: ids }, $or: fromTheStart }, { projection: { _id: 1 } });
  return known !== null || (await entries.mailReadBy(ids)) !== undefined;
}

export function refOf({ path, version }: NodeRef): NodeRef {
  return { path, version };
}
