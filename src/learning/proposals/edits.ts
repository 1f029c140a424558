import { MeshflowError } from '../../common/errors.js';
import type { ViewEdit, Mesh } from '../../mesh/mesh.js';
import { amend, asYaml, type Amended } from './amend.js';
import { purposeNodes } from '../purpose-nodes.js';
import type { ProposalRecord } from './records.js';

export interface Edits extends Omit<Amended, 'fields'> {
  edits: ViewEdit[];
  /** That of the node which they amend. */
  version?: number;
}

/** What the proposal would write to the mesh as it stands. */
export async function editsOf(mesh: Mesh, { path, edit }: Pick<ProposalRecord, 'path' | 'edit'>): Promise<Edits> {
  if (edit.kind !== 'purpose') {
    const node = await mesh.get(path);
    if (!node) throw new MeshflowError('not_found', `There is no rule at ${path}.`);
    const { fields, ...shown } = amend(node, edit);
    return { ...shown, edits: [{ path: node.path, fields }], version: node.version };
  }
  const { page, purpose } = purposeNodes(path, edit);
  for (const made of [page, purpose])
    if (await mesh.get(made.path))
      throw new MeshflowError('already_exists', `${made.path} exists already. Choose another name.`);
  const adds = [`${edit.name}: ${edit.description}`, ...edit.examples, '', asYaml(page.steps)].join('\n');
  return { edits: [page, purpose], where: `a new purpose, and its page ${page.path}`, adds };
}
