import { MeshflowError } from '../common/errors.js';
import { stableId } from '../common/hash.js';
import { isObject, type JsonObject } from '../common/json.js';
import { readNumber } from '../common/numbers.js';
import type { TypeNode } from '../mesh/node-type.js';
import type { NodeInput } from '../mesh/node.js';
import { propertiesOf } from '../mesh/types/properties.js';
import type { Origins } from './effects.js';
import type { Facts } from './facts.js';

const MAX_NAME_LENGTH = 120;

export interface Creation {
  type: TypeNode;
  nodeType: string;
  namespace: string;
  name?: string;
  facts: Facts;
  /** Tells this request from any other, and is the same whenever it is followed again. */
  seed: string;
}

/** The node that a `create` step makes from the facts that its schema names. */
export function newRecordOf(creation: Creation): { node: NodeInput<JsonObject>; origins: Origins } {
  const { type, nodeType, namespace, name, facts, seed } = creation;
  const rules = type.content ?? {};
  const numbered = rules.numbering?.field;
  const content: JsonObject = {};
  const origins: Origins = {};
  for (const [field, schema] of Object.entries(propertiesOf(rules))) {
    // A number that the mail cites is that of another record.
    if (field === numbered && facts.isFromMail(field)) continue;
    const given = facts.values[field];
    const value = asKind(given, schema.type);
    const isMeshs = field === numbered || field === rules.owners?.[0];
    if (value === undefined && (isMeshs || isObject(given))) continue;
    Object.assign(origins, { [field]: { kind: 'rule', fact: field } }, facts.originsOf(field));
    if (value === undefined) continue;
    if (facts.isFromMail(field) && (schema.readOnly || rules.owners?.includes(field))) {
      throw new MeshflowError(
        'forbidden',
        `${field} was read from the mail for another schema, and a sender may not set it on a ${type.name}. Set it in a step, or rename one of the two fields.`,
      );
    }
    content[field] = value;
  }
  const id = numbered ? undefined : stableId(seed, JSON.stringify(content)).slice(0, 12);
  const title = (name || type.name).slice(0, MAX_NAME_LENGTH);
  return { node: { ...(id && { id }), namespace, name: title, nodeType, content }, origins };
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
