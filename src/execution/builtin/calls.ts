import { MeshflowError } from '../../common/errors.js';
import { isObject, type JsonObject } from '../../common/json.js';
import type { MeshNode } from '../../mesh/node.js';
import type { CallResult } from '../../providers/model.js';

export interface Call {
  name: string;
  input: JsonObject;
}

/** Work that pauses at each turn: it yields that turn's tool calls, and is resumed with their results. */
export type Work<Result> = Generator<Call[], Result, CallResult[]>;

/** Makes the calls in one turn and returns their answers, parsed if they are JSON. A failure is thrown. */
export function* callAll(calls: Call[]): Work<unknown[]> {
  const results = calls.length > 0 ? yield calls : [];
  return results.map((result, index) => answerOf(calls[index]?.name, result));
}

export function* call(name: string, input: JsonObject): Work<unknown> {
  return (yield* callAll([{ name, input }]))[0];
}

/** The node at a path, or `undefined` if there is none. */
export function* getNode<Content = JsonObject | string>(path: string): Work<MeshNode<Content> | undefined> {
  const [result] = yield [{ name: 'Get', input: { path } }];
  if (!result || result.text.startsWith('Not found:')) return undefined;
  const node = answerOf('Get', result);
  return isObject(node) && typeof node.path === 'string' ? (node as unknown as MeshNode<Content>) : undefined;
}

/** A node as steps see it: its content and its path. */
export function factOf(node: unknown): JsonObject | undefined {
  return isObject(node) ? { ...(isObject(node.content) && node.content), path: node.path } : undefined;
}

function answerOf(tool: string | undefined, { text, isError }: CallResult): unknown {
  const [firstBlock = ''] = text.split('\n\n', 1);
  if (isError) throw new MeshflowError('invalid_input', `${tool} failed. ${firstBlock.slice(0, 500)}`);
  try {
    return JSON.parse(firstBlock);
  } catch {
    return text;
  }
}
