import { MeshflowError, messageOf } from '../common/errors.js';
import { isObject } from '../common/json.js';
import type { Mesh } from '../mesh/mesh.js';
import type { MeshNode } from '../mesh/node.js';
import { cleanPath, pathKey } from '../mesh/paths.js';
import { checkQuery } from '../mesh/query-template.js';
import { parseFactQuery } from '../mesh/query/index.js';
import { ACTIONS, stepsSchema, type Step } from './schema.js';
import { checkTemplates, isTemplate } from './template.js';

type Procedure = Pick<MeshNode, 'path' | 'content'>;

/** A node's steps, or none. Throws `invalid_input`, with the place, if they are malformed. */
export function stepsOf({ path, content }: Procedure): Step[] {
  const parsed = stepsSchema.safeParse((isObject(content) && content.steps) || []);
  if (parsed.success) {
    const index = parsed.data.findIndex(hasCurlyQuotes);
    if (index < 0) return parsed.data;
    throw faultAt(path, index, 'a query has curly quotes, which would be searched for. Write straight ones: "…"');
  }
  const [issue] = parsed.error.issues;
  const [index, ...keys] = issue?.path ?? [];
  const fault =
    issue?.code === 'unrecognized_keys' && keys.length === 0
      ? `unknown step '${issue.keys.join("', '")}'. Use one of ${ACTIONS.join(', ')}, with an optional when`
      : [keys.join('.'), issue?.message].filter(Boolean).join(': ');
  throw faultAt(path, typeof index === 'number' ? index : undefined, fault);
}

/** Refuses steps that could never run. A `load` of a node that is not there yet is allowed. */
export async function checkProcedure(node: Procedure, mesh: Pick<Mesh, 'get'>): Promise<void> {
  const visited = new Set<string>();

  async function findCycle(step: Step, chain: string[]): Promise<string[] | undefined> {
    if (step.load === undefined || isTemplate(step.load)) return undefined;
    const path = cleanPath(step.load);
    if (pathKey(path) === pathKey(node.path)) return [...chain, path];
    if (visited.has(pathKey(path))) return undefined;
    visited.add(pathKey(path));
    const content = (await mesh.get(path))?.content;
    for (const next of stepsSchema.safeParse(isObject(content) && content.steps).data ?? []) {
      const cycle = await findCycle(next, [...chain, path]);
      if (cycle) return cycle;
    }
    return undefined;
  }

  for (const [index, step] of stepsOf(node).entries()) {
    checkStrings(step, node.path, index);
    const cycle = await findCycle(step, [node.path]);
    if (cycle) throw faultAt(node.path, index, `load makes a cycle (${cycle.join(' → ')}). Remove one of these loads`);
  }
}

export function placeOf(path: string, index?: number): string {
  return index === undefined ? `${path}, steps` : `${path}, step ${index + 1}`;
}

/** Word processors type them unasked, and a `when` in them is valid but never holds. */
function hasCurlyQuotes({ when = '', find = {} }: Step): boolean {
  return [when, ...Object.values(find)].some((query) =>
    /(?:^|[\s(:|-])[“”„‘«]/.test(query.replace(/"[^"]*"|'[^']*'/g, '')),
  );
}

function checkStrings(step: Step, path: string, index: number): void {
  const attempt = (what: string, check: () => void): void => {
    try {
      check();
    } catch (error) {
      throw faultAt(path, index, `${what}: ${messageOf(error)}`);
    }
  };
  for (const [key, value] of Object.entries(step)) attempt(`bad template in ${key}`, () => checkTemplates(value));
  attempt('bad query in when', () => checkQuery(step.when ?? '', parseFactQuery));
  for (const [fact, query] of Object.entries(step.find ?? {})) {
    attempt(`bad query in find.${fact}`, () => checkQuery(query));
  }
}

function faultAt(path: string, index: number | undefined, fault: string): MeshflowError {
  return new MeshflowError('invalid_input', `${placeOf(path, index)}: ${fault}`, {
    details: { path, place: index === undefined ? 'steps' : `steps[${index}]` },
  });
}
