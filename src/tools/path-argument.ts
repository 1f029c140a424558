import { MeshflowError } from '../common/errors.js';
import { cleanPath, joinPath, parentOf } from '../mesh/paths.js';
import { startsWithPrefix } from '../mesh/addresses/unified-path.js';
import type { ToolContext } from './tool.js';

const ABSOLUTE = /^[\s"'`]*@?\//;

/** What a path argument may mean, the likeliest first. Only an agent with a context path has a choice. */
export function candidatePaths(argument: string, { surface, contextPath }: ToolContext): [string, ...string[]] {
  const path = cleanPath(argument).replace(/\/$/, '');
  if (surface === 'mcp' || !contextPath || path === '' || ABSOLUTE.test(argument)) return [path];
  if (/^\.\.(\/|$)/.test(path)) return [climb(contextPath, path)];
  return !path.includes('/') || startsWithPrefix(path) ? [joinPath(contextPath, path), path] : [path];
}

function climb(from: string, relativePath: string): string {
  const step = (path: string, segment: string): string => (segment === '..' ? parentOf(path) : joinPath(path, segment));
  return relativePath.split('/').reduce(step, from);
}

/** As `candidatePaths`, for an argument that may not be blank. */
export function requiredPaths(argument: string, context: ToolContext, name = 'path'): [string, ...string[]] {
  const candidates = candidatePaths(argument, context);
  if (candidates[0] === '') throw new MeshflowError('invalid_input', `${name} is required.`);
  return candidates;
}

/** The node or namespace that an argument names. If there is none, the path as given, for the error to quote. */
export async function resolvePath(argument: string, context: ToolContext, name = 'path'): Promise<string> {
  const [nearest, absolute] = requiredPaths(argument, context, name);
  return absolute === undefined || (await isKnown(nearest, context)) ? nearest : absolute;
}

/** A deleted node counts: it can be restored, and a repeated Delete must not go on to its namesake at the root. */
async function isKnown(path: string, { mesh }: ToolContext): Promise<boolean> {
  return (
    (await mesh.get(path)) !== undefined ||
    (await mesh.branches(path, { limit: 1 })).length > 0 ||
    (await mesh.versions(path)).length > 0
  );
}
