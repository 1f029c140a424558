import { hasCode } from '../common/errors.js';
import type { DraftEdit, Mesh } from './mesh.js';
import type { Session } from './session.js';
import { isOfType } from './types/type-name.js';
import { applyPatch } from './writes/merge-patch.js';

export interface DraftSessions {
  /** The view, in a session that is repeatable under this key. */
  inView: (operationKey: string) => Session;
  today: Mesh;
}

/** Types go first, because the other drafts may be their instances. */
export async function layDrafts(edits: DraftEdit[], { inView, today }: DraftSessions): Promise<void> {
  const definesType = ({ fields: { nodeType } }: DraftEdit): boolean =>
    typeof nodeType === 'string' && isOfType({ nodeType }, 'NodeType');
  const ordered = [...edits.filter(definesType), ...edits.filter((edit) => !definesType(edit))];
  for (const [index, edit] of ordered.entries()) await layDraft(inView(`draft-${index}`), today, edit);
}

async function layDraft(view: Session, today: Mesh, { path, fields }: DraftEdit): Promise<void> {
  try {
    await ('nodeType' in fields ? view.put(path, fields) : view.patch(path, fields));
  } catch (error) {
    // If the node is younger than the view, the draft is of today's state.
    const node = hasCode(error, 'not_found') && (await today.get(path));
    if (!node) throw error;
    await view.put(node.path, applyPatch(node, fields));
  }
}
