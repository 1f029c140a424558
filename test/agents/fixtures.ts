import { afterAll, beforeAll } from '@jest/globals';
import { AGENT_TYPES } from '../../src/agents/index.js';
import type { JsonObject } from '../../src/common/json.js';
import type { Mesh } from '../../src/mesh/mesh.js';
import type { NodeInput } from '../../src/mesh/node.js';
import { idOf, parentOf } from '../../src/mesh/paths.js';
import { openTestMesh } from '../support/mesh.js';

type TestMesh = Awaited<ReturnType<typeof openTestMesh>>;

export function nodeAt(path: string, nodeType: string, content: JsonObject = {}, fields: object = {}): NodeInput {
  return { id: idOf(path), namespace: parentOf(path), name: idOf(path), nodeType, content, ...fields };
}

export function grant(scope: string, user: string, role: string): NodeInput {
  return nodeAt(`${scope}/_Access/${user}_Access`, 'AccessAssignment', { accessObject: user, roles: [{ role }] });
}

export async function createAll(mesh: Mesh, nodes: NodeInput[]): Promise<void> {
  for (const node of nodes) await mesh.create(node);
}

/** A mesh for one test file, with the agent types and these nodes. Its fields are there once the tests run. */
export function meshWith(nodes: NodeInput[]): TestMesh {
  const mesh = {} as TestMesh;
  beforeAll(async () => {
    Object.assign(mesh, await openTestMesh({ builtInTypes: AGENT_TYPES }));
    await createAll(mesh.admin, nodes);
  });
  afterAll(() => mesh.close());
  return mesh;
}

/** The same mesh, but its searches return their rows in the order that `reorder` gives. */
export function withRowOrder(mesh: Mesh, reorder: <Row>(rows: Row[]) => Row[]): Mesh {
  const search: Mesh['search'] = async (query, options) => {
    const page = await mesh.search<never>(query, options);
    return { ...page, items: reorder(page.items) };
  };
  return { caller: mesh.caller, get: (path) => mesh.get(path), search } as Mesh;
}
