import { isDeepStrictEqual } from 'node:util';
import { hasCode, MeshflowError } from '../../common/errors.js';
import { stableId } from '../../common/hash.js';
import { latinSlugOf } from '../../common/slug.js';
import { SYSTEM, type Caller } from '../../mesh/caller.js';
import type { MeshStore } from '../../mesh/mesh.js';
import type { MadePurpose, PurposeDraft } from './reports.js';

/** A purpose, and a page that hands its mail to a person until the team gives it steps. */
export async function makePurpose(
  store: MeshStore,
  caller: Caller,
  space: string,
  { name, description, examples }: PurposeDraft,
): Promise<MadePurpose> {
  if (examples.length === 0)
    throw new MeshflowError('invalid_input', 'A purpose needs an example. Write a sentence as a sender would.');
  const id = latinSlugOf(name) || `Request-${stableId(name).slice(0, 6)}`;
  const [purpose, instructions] = [`${space}/Purpose/${id.toLowerCase()}`, `${space}/${id}/Instructions`];
  // A reason is a template, and the name is not.
  const page = { steps: [{ escalate: `${name.replaceAll('{', "{{ '{' }}")}: this has no steps yet.` }] };
  const [mesh, system] = [store.as(caller), store.as(SYSTEM)];
  const [rival, stood] = await Promise.all([system.get(purpose), system.get(instructions)]);
  // The same page with no purpose is what a crash between the two writes has left.
  if (rival || (stood && !isDeepStrictEqual(stood.content, page))) {
    const taken = rival ? purpose : instructions;
    throw new MeshflowError('already_exists', `${taken} exists already. Choose another name, or edit that.`);
  }

  const handling = { id: 'Instructions', namespace: `${space}/${id}`, name: `Handling: ${name}` };
  if (!stood) await mesh.create({ ...handling, nodeType: 'Instructions', content: page });
  try {
    const content = { description, examples, instructions };
    await mesh.create({ id: id.toLowerCase(), namespace: `${space}/Purpose`, name, nodeType: 'Purpose', content });
  } catch (error) {
    if (!stood && !hasCode(error, 'already_exists', 'unavailable')) await system.delete(instructions);
    throw error;
  }
  return { purpose, instructions };
}
