// Runs name a node by the path that it had in their day.
import type { Mesh } from '../mesh/mesh.js';
import type { Moment, NodeRef, NodeVersion } from '../mesh/node.js';

/** Oldest first, and back through every move as far as the caller may read. */
export async function historyOf(mesh: Mesh, path: string, upTo = Infinity): Promise<NodeVersion[]> {
  const here = (await mesh.versions(path)).filter(({ version }) => version <= upTo).reverse();
  const arrival = here.findLastIndex(({ movedFrom }) => movedFrom);
  const from = here[arrival]?.movedFrom;
  return from ? [...(await historyOf(mesh, from.path, from.version)), ...here.slice(arrival)] : here;
}

export interface FormerPath {
  path: string;
  until: Moment;
}

/** Oldest first. */
export async function formerPathsOf(mesh: Mesh, path: string): Promise<FormerPath[]> {
  return (await historyOf(mesh, path)).flatMap(({ movedFrom, moment }) =>
    movedFrom ? [{ path: movedFrom.path, until: moment }] : [],
  );
}

/** A version, and those from which it came by nothing but moves, newest first. */
export async function sameVersions(mesh: Mesh, { path, version }: NodeRef): Promise<NodeRef[]> {
  const from = (await mesh.version(path, version))?.movedFrom;
  return [{ path, version }, ...(from ? await sameVersions(mesh, from) : [])];
}
