import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll } from '@jest/globals';
import { ADMIN, type Caller } from '../../src/mesh/caller.js';
import type { Mesh } from '../../src/mesh/mesh.js';
import type { NodeInput } from '../../src/mesh/node.js';
import { idOf, parentOf } from '../../src/mesh/paths.js';
import { callTool } from '../../src/tools/call-tool.js';
import { createCatalogue } from '../../src/tools/catalogue.js';
import { MESH_TOOLS } from '../../src/tools/mesh-tools.js';
import type { Tool, ToolContext, ToolResult } from '../../src/tools/tool.js';
import { openTestMesh } from '../support/mesh.js';

export const BASE_URL = 'https://app.example.com';

export type CallOptions = Partial<ToolContext> & { caller?: Caller; operationKey?: string };

export interface ToolBench {
  admin(): Mesh;
  call(name: string, input: unknown, options?: CallOptions): Promise<ToolResult>;
  text(name: string, input: unknown, options?: CallOptions): Promise<string>;
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- a reply's JSON, which the test is about to check
  json(name: string, input: unknown, options?: CallOptions): Promise<any>;
}

export function node(path: string, nodeType: string, content?: unknown, more: object = {}): NodeInput<unknown> {
  return { id: idOf(path), namespace: parentOf(path), name: idOf(path), nodeType, content, ...more };
}

/** Opens one mesh with these nodes for the test file, and calls tools on it. */
export function useTools(nodes: NodeInput<unknown>[], moreTools: Tool[] = []): ToolBench {
  const catalogue = createCatalogue([...MESH_TOOLS, ...moreTools]);
  let mesh: Awaited<ReturnType<typeof openTestMesh>>;
  beforeAll(async () => {
    mesh = await openTestMesh();
    for (const input of nodes) await mesh.admin.create(input);
  });
  afterAll(() => mesh.close());

  const call: ToolBench['call'] = (name, input, { caller = ADMIN, operationKey = randomUUID(), ...context } = {}) => {
    const surface = /^[a-z]/.test(name) ? 'mcp' : 'agent';
    const session = mesh.store.as(caller, { operationKey });
    return callTool(catalogue.find(name, surface)!, input, { mesh: session, surface, baseUrl: BASE_URL, ...context });
  };
  const text: ToolBench['text'] = async (...parts) => (await call(...parts)).text;
  return { admin: () => mesh.admin, call, text, json: async (...parts) => JSON.parse(await text(...parts)) };
}
