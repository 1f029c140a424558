import { expect } from '@jest/globals';
import { MeshflowError, type ErrorCode } from '../../src/common/errors.js';
import type { JsonObject } from '../../src/common/json.js';
import type { Mesh } from '../../src/mesh/mesh.js';
import type { TypeContent } from '../../src/mesh/node-type.js';
import type { NodeInput } from '../../src/mesh/node.js';
import { idOf, parentOf } from '../../src/mesh/paths.js';

export const YEAR = new Date().getUTCFullYear();

export function node(path: string, nodeType = 'Markdown', content?: unknown, more: object = {}): NodeInput<unknown> {
  return { id: idOf(path), namespace: parentOf(path), name: idOf(path), nodeType, content, ...more };
}

export const page = (path: string, text = 'Text', more: object = {}) => node(path, 'Markdown', { content: text }, more);

export const type = (path: string, content: TypeContent | JsonObject = {}) => node(path, 'NodeType', content);

/** A role that starts with `-` is denied. */
export function grant(scope: string, subject: string, ...roles: string[]): NodeInput<unknown> {
  return node(`${scope}/_Access/${idOf(subject)}_Access`, 'AccessAssignment', {
    accessObject: subject,
    roles: roles.map((role) => (role.startsWith('-') ? { role: role.slice(1), denied: true } : { role })),
  });
}

export const policy = (scope: string, content: object) => node(`${scope}/_Policy`, 'PartitionAccessPolicy', content);

export async function createAll(mesh: Mesh, ...nodes: NodeInput<unknown>[]): Promise<void> {
  for (const result of await mesh.createMany(nodes)) if (result instanceof Error) throw result;
}

export async function pathsOf(mesh: Mesh, query: string): Promise<string[]> {
  return (await mesh.search(query, { limit: 200 })).items.map(({ path }) => path);
}

/** Expects a refusal with this code, and returns it. */
export async function refusal(work: Promise<unknown>, code: ErrorCode): Promise<MeshflowError> {
  const error = await work.then(
    () => 'it succeeded',
    (thrown: unknown) => thrown,
  );
  if (!(error instanceof MeshflowError) || error.code !== code) expect(error).toBe(`a refusal with the code ${code}`);
  return error as MeshflowError;
}

export const textFile = (name: string, text: string) => ({ name, mediaType: 'text/plain', data: Buffer.from(text) });

export async function fileText(mesh: Mesh, path: string, name: string): Promise<string | undefined> {
  const file = await mesh.file(path, name);
  return file && Buffer.concat(await file.open().toArray()).toString();
}

export const times = <Item>(count: number, make: (index: number) => Item) =>
  Array.from({ length: count }, (_, index) => make(index));
