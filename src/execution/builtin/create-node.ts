import { randomUUID } from 'node:crypto';
import { stableId } from '../../common/hash.js';
import { isObject, type JsonObject } from '../../common/json.js';
import { readNumber } from '../../common/numbers.js';
import type { TypeContent, TypeNode } from '../../mesh/node-type.js';
import { idOf } from '../../mesh/paths.js';
import { call, factOf, getNode, type Work } from './calls.js';
import { numberingPattern, propertiesOf } from '../../mesh/types/properties.js';

const MAX_NAME_LENGTH = 120;

export interface Creation {
  type: TypeNode;
  nodeType: string;
  namespace: string;
  name?: string;
  facts: JsonObject;
  /** The path of the mail or the record that the run is about. */
  origin?: string;
  sender?: string;
}

/** Creates a node from the facts that its schema names, and returns its content and path. */
export function* createNode({ type, nodeType, namespace, name, facts, origin, sender }: Creation): Work<JsonObject> {
  const rules = type.content ?? {};
  const content = contentOf(rules, facts);
  // Made from the origin, so that a rehearsal of the same mail gives the same path.
  const id = rules.numbering ? undefined : stableId(origin ?? randomUUID(), JSON.stringify(content)).slice(0, 12);
  const node = { ...(id && { id }), namespace, name: (name || type.name).slice(0, MAX_NAME_LENGTH), nodeType, content };
  const answer = yield* call('Create', { node: JSON.stringify(node) });

  const path = /^Created: (\S+)/.exec(String(answer))?.[1] ?? '';
  const numbered = rules.numbering?.field;
  const owner = rules.owners?.[0];
  const created = { ...rules.defaultValues, ...content, ...(owner && sender && { [owner]: sender }), path };
  if (numbered === undefined || numbered in content) return created;
  // The id is a slug of the new number, and mostly the number itself, which saves a turn.
  if (new RegExp(numberingPattern(rules)).test(idOf(path))) return { ...created, [numbered]: idOf(path) };
  return factOf(yield* getNode(path)) ?? created;
}

function contentOf(type: TypeContent, facts: JsonObject): JsonObject {
  const members = Object.entries(propertiesOf(type)).map(
    ([name, { type: kind }]) => [name, asKind(facts[name], kind)] as const,
  );
  return Object.fromEntries(members.filter(([, value]) => value !== undefined));
}

/** Templates give text where a schema may want a number, and the other way round. */
function asKind(value: unknown, kind: unknown): unknown {
  if (value === null || value === '') return undefined;
  // A field may share its name with a fact such as `email`, which is then no value for it.
  if (isObject(value)) return kind === 'string' || Object.keys(value).length === 0 ? undefined : value;
  if (typeof value === 'number' && kind === 'string') return String(value);
  if (typeof value !== 'string') return value;
  if (kind === 'boolean' && /^(?:true|false)$/.test(value)) return value === 'true';
  return kind === 'number' || kind === 'integer' ? (readNumber(value, '.') ?? value) : value;
}
