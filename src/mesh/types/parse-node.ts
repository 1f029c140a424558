import { types } from 'node:util';
import { MeshflowError } from '../../common/errors.js';
import { isObject, type JsonObject } from '../../common/json.js';
import { latinSlugOf } from '../../common/slug.js';
import { GRANTS_SEGMENT, POLICY_ID } from './access-types.js';
import { nodeInputSchema, nodeSchema } from '../node-schema.js';
import type { NodeInput } from '../node.js';
import { cleanPath, idOf, joinPath, MAX_PATH_LENGTH, parentOf, partitionOf, pathKey } from '../paths.js';
import { suggestion } from '../suggestion.js';
import { isOfType } from '../type-name.js';

export const MAX_NODE_BYTES = 4 * 1024 * 1024;
export const MAX_DEPTH = 32;

const FIELDS = Object.keys(nodeInputSchema.shape);
const IGNORED_KEYS = new Set([
  ...Object.keys(nodeSchema.shape).filter((key) => !FIELDS.includes(key)),
  // MeshWeaver writes these.
  ...['$type', 'preRenderedHtml', 'desiredId', 'syncBehavior', 'isSatelliteType', 'isDefinitionOnly', 'isPersistent'],
  ...['isVirtual', 'addressSegments', 'routingType', 'instantiationType', 'catalogMode', 'catalogQuery'],
]);

const SLUG = /^[A-Za-z0-9-]+$/;
const SEGMENT = /^(?!\.+$)[\p{L}\p{M}\p{N}_.-]+$/u;
const RESERVED_IDS = ['schema', 'model', 'data', 'area', 'content', 'layoutAreas'];
const RESERVED_ROOTS = ['api', 'mcp', 'metrics'];

/** A fault in what was given, worded to follow "cannot create X: ". */
export class InputFault extends MeshflowError {
  constructor(problem: string) {
    super('invalid_input', problem);
  }
}

/** Says what was being attempted, if the fault does not stand on its own. */
export function explained(attempt: string, error: MeshflowError): MeshflowError {
  return error instanceof InputFault ? new MeshflowError(error.code, `${attempt}: ${error.message}`) : error;
}

/** Checks the shape and limits of a node from outside, and returns its writable fields as plain JSON. */
export function parseNode(raw: unknown, onStrayKey: (fault: InputFault) => void = raise): NodeInput {
  if (!isObject(raw)) throw new InputFault('a node must be a JSON object.');
  const { displayOrder, ...given } = raw;
  given.order ??= displayOrder;
  for (const key of Object.keys(given).filter((key) => !FIELDS.includes(key) && !IGNORED_KEYS.has(key))) {
    onStrayKey(new InputFault(`'${key}' is not a field of a node; data goes in content.${suggestion(key, FIELDS)}`));
  }
  const fields = plainJson(Object.fromEntries(FIELDS.map((key) => [key, given[key] ?? undefined])));
  for (const key of ['name', 'nodeType']) {
    const value = fields[key] ?? '';
    if (typeof value === 'string' && !value.trim()) throw new InputFault(`'${key}' is required and cannot be blank.`);
  }
  const [issue] = nodeInputSchema.safeParse(fields).error?.issues ?? [];
  if (issue?.path[0] === 'content') throw new InputFault("'content' must be a JSON object.");
  if (issue) throw new InputFault(`'${issue.path.join('.')}' is wrong. ${issue.message}.`);
  return withPlainPaths(fields as unknown as NodeInput);
}

function raise(fault: InputFault): never {
  throw fault;
}

function plainJson(fields: JsonObject): JsonObject {
  Object.values(fields).forEach((value) => checkDepth(value));
  const text = JSON.stringify(fields, refuseLoss);
  if (Buffer.byteLength(text) > MAX_NODE_BYTES) {
    throw new MeshflowError('too_large', 'A node may hold at most 4 MB. Split it, or attach the data as a file.');
  }
  return JSON.parse(text) as JsonObject;
}

/** JSON would turn these into `null`, `{}` or nothing. */
function refuseLoss(key: string, value: unknown): unknown {
  const isLost =
    typeof value === 'number'
      ? !Number.isFinite(value)
      : ['function', 'symbol', 'bigint'].includes(typeof value) || types.isMap(value) || types.isSet(value);
  if (!isLost) return value;
  throw new InputFault(
    `'${key.slice(0, 100)}' has a value that JSON cannot hold. Give a finite number, text, a list or a plain object.`,
  );
}

export function checkDepth(value: unknown, depth = 1): void {
  if (typeof value !== 'object' || value === null) return;
  if (depth > MAX_DEPTH) {
    throw new MeshflowError('too_large', `A node's content may be at most ${MAX_DEPTH} levels deep. Flatten it.`);
  }
  for (const member of Object.values(value)) checkDepth(member, depth + 1);
}

function withPlainPaths(node: NodeInput): NodeInput {
  if (node.id !== undefined) node.id = node.id.normalize('NFC');
  if (node.namespace) node.namespace = checkPath(cleanPath(node.namespace), 'namespace');
  if (node.mainNode) node.mainNode = checkPath(cleanPath(node.mainNode), 'mainNode');
  if (node.mainNode === '' && isOfType(node, 'AccessAssignment')) {
    throw new InputFault('a grant with an empty scope would cover the whole mesh. Set mainNode to its scope.');
  }
  if (node.nodeType.length > MAX_PATH_LENGTH) throw tooLong('nodeType');
  return node;
}

function tooLong(what: string): MeshflowError {
  return new MeshflowError('too_large', `The ${what} is too long: a path may have at most 1,000 characters.`);
}

export function checkPathLength(path: string): void {
  if (path.length > MAX_PATH_LENGTH) throw tooLong('path');
}

/** Holds a path to the wide form that stored ids may have, and returns it in NFC. */
export function checkPath(path: string, what = 'path'): string {
  if (path.length > MAX_PATH_LENGTH) throw tooLong(what);
  const normal = path.normalize('NFC');
  if (normal.split('/').every(isSegment)) return normal;
  throw new InputFault(
    `the ${what} '${path}' is malformed. Join segments of letters, digits, '-', '_' and '.' with single slashes, ` +
      'and put none at the end. Spaces are not allowed.',
  );
}

export function isSegment(text: string): boolean {
  return SEGMENT.test(text);
}

/** The stricter rule for the id of a node that is created rather than imported. */
export function checkNewId(node: NodeInput, id: string): void {
  checkPathLength(id);
  if (id.includes('/')) {
    const path = joinPath(node.namespace, id);
    const pair = JSON.stringify({ id: idOf(path), namespace: parentOf(path) });
    throw new InputFault(`the id '${id}' is not a slug. The parent belongs in namespace: ${pair}.`);
  }
  const isPrescribed = id === POLICY_ID || id.endsWith(GRANTS_SEGMENT) || isOfType(node, 'Code');
  if (!(isPrescribed ? isSegment(id) : SLUG.test(id))) {
    throw new InputFault(`the id '${id}' is not a slug. Use only A-Z, a-z, 0-9 and '-', as in '${slugOf(id)}'.`);
  }
  checkReserved(joinPath(node.namespace, id));
}

export function checkReserved(path: string, { rootOnly = false } = {}): void {
  const root = pathKey(partitionOf(path));
  if (RESERVED_ROOTS.includes(root)) throw new InputFault(`'/${root}' is a route of the server. Choose another root.`);
  if (!rootOnly && RESERVED_IDS.includes(idOf(path))) {
    throw new InputFault(`the id '${idOf(path)}' is reserved for paths such as {node}/${idOf(path)}/. Choose another.`);
  }
}

const MAX_SLUG_LENGTH = 100;

export function slugOf(text: string): string {
  const slug = latinSlugOf(text).slice(0, MAX_SLUG_LENGTH) || 'node';
  return RESERVED_IDS.includes(slug) ? `${slug}-1` : slug;
}
