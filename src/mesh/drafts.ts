import { hasCode, MeshflowError } from '../common/errors.js';
import type { DraftEdit, Mesh } from './mesh.js';
import type { NodeInput } from './node.js';
import { idOf, parentOf } from './paths.js';
import { isOfType } from './types/type-set.js';
import { applyPatch } from './writes/merge-patch.js';

export interface DraftSessions {
  /** The view, in a session that is repeatable under this key. */
  inView(key: string): Mesh;
  today: Mesh;
}

/** Types go first, because the other drafts may be their instances. */
export async function layDrafts(edits: DraftEdit[], { inView, today }: DraftSessions): Promise<void> {
  const definesType = ({ fields: { nodeType } }: DraftEdit): boolean =>
    typeof nodeType === 'string' && isOfType({ nodeType }, 'NodeType');
  const ordered = [...edits.filter(definesType), ...edits.filter((edit) => !definesType(edit))];
  for (const [index, { path, fields }] of ordered.entries()) {
    const mesh = inView(`draft-${index}`);
    if ('nodeType' in fields) await put(mesh, { ...fields, id: idOf(path), namespace: parentOf(path) } as NodeInput);
    else await patch(mesh, today, { path, fields });
  }
}

async function patch(mesh: Mesh, today: Mesh, { path, fields }: DraftEdit): Promise<void> {
  try {
    await mesh.patch(path, fields);
  } catch (error) {
    // The node is younger than the view, so the draft is of today's state.
    const node = hasCode(error, 'not_found') && (await today.get(path));
    if (!node) throw error;
    await put(mesh, applyPatch(node, fields));
  }
}

/** Unlike `create`, `load` takes the wider ids that a folder of rules may have. But a faulty draft must not pass. */
async function put(mesh: Mesh, node: NodeInput<unknown>): Promise<void> {
  const [result] = await mesh.load([node]);
  if (!result) return;
  if (result.outcome === 'skipped') {
    throw new MeshflowError(
      'invalid_input',
      `The draft of ${result.path} cannot be used. ${result.warnings.join(' ')}`,
    );
  }
  await mesh.patch(result.path, {});
}
