import { isDeepStrictEqual } from 'node:util';
import { hasCode, MeshflowError } from '../../common/errors.js';
import { SYSTEM, type Caller } from '../../mesh/caller.js';
import type { MeshStore } from '../../mesh/mesh.js';
import { idOf, parentOf } from '../../mesh/paths.js';
import { purposeNodes, purposePathOf, type NewNode } from '../purpose-nodes.js';
import type { MadePurpose, NewPurpose } from './reports.js';

/** A purpose, and a page that hands its mail to a person until the team gives it steps. */
export async function makePurpose(
  store: MeshStore,
  caller: Caller,
  space: string,
  { name, description, examples }: NewPurpose,
): Promise<MadePurpose> {
  if (examples.length === 0)
    throw new MeshflowError('invalid_input', 'A purpose needs an example. Write a sentence as a sender would.');
  const purpose = purposePathOf(space, name);
  const nodes = purposeNodes(purpose, { name, description, examples });
  const instructions = nodes.page.path;
  const [mesh, system] = [store.as(caller), store.as(SYSTEM)];
  const [rival, stood] = await Promise.all([system.get(purpose), system.get(instructions)]);
  // The same page with no purpose is what a crash between the two writes has left.
  if (rival || (stood && !isDeepStrictEqual(stood.content, nodes.page.fields.content))) {
    const taken = rival ? purpose : instructions;
    throw new MeshflowError('already_exists', `${taken} exists already. Choose another name, or edit that.`);
  }

  const create = ({ path, fields }: NewNode): Promise<unknown> =>
    mesh.create({ id: idOf(path), namespace: parentOf(path), ...fields });
  if (!stood) await create(nodes.page);
  try {
    await create(nodes.purpose);
  } catch (error) {
    if (!stood && !hasCode(error, 'already_exists', 'unavailable')) await system.delete(instructions);
    throw error;
  }
  return { purpose, instructions };
}
