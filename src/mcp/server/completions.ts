import type { CompleteResult } from '@modelcontextprotocol/sdk/types.js';
import type { Mesh } from '../../mesh/mesh.js';
import { cleanPath, idOf, joinPath, parentOf } from '../../mesh/paths.js';

const MOST_VALUES = 100;
const PATH_ARGUMENTS = ['path', 'contextPath'];

/** Completes the last segment of a path, for the node template and for a prompt's context. */
export async function complete(mesh: Mesh, argument: { name: string; value: string }): Promise<CompleteResult> {
  if (!PATH_ARGUMENTS.includes(argument.name)) return { completion: { values: [] } };
  const typed = cleanPath(argument.value);
  const parent = parentOf(typed);
  const segments = await mesh.branches(parent, { prefix: idOf(typed), limit: MOST_VALUES + 1 });
  const values = segments.slice(0, MOST_VALUES).map((segment) => joinPath(parent, segment));
  return { completion: { values, hasMore: segments.length > MOST_VALUES } };
}
