import type { NodeInput } from '../../mesh/node.js';
import { idOf, joinPath, parentOf } from '../../mesh/paths.js';

export interface ActivityLog {
  status: 'Running' | 'Succeeded' | 'Failed';
  messages: string[];
  /** The script has read mail, which its messages may therefore quote. */
  hasReadMail?: boolean;
}

export function activityPathOf(host: string, id: string): string {
  return joinPath(host, '_Activity', id);
}

export function activityNode<Log extends ActivityLog>(path: string, name: string, content: Log): NodeInput<Log> {
  return { id: idOf(path), namespace: parentOf(path), name, nodeType: 'ActivityLog', content };
}
