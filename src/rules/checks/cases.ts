// Roles, fields and durations that a step names, and that cannot be right.
import { messageOf } from '../../common/errors.js';
import { isObject } from '../../common/json.js';
import { durationOf } from '../../common/working-time.js';
import { PLATFORM_PARTITIONS } from '../../mesh/rights/people.js';
import type { TypeNode } from '../../mesh/node-type.js';
import { partitionOf, samePath } from '../../mesh/paths.js';
import { NODE_FIELDS } from '../../mesh/query/fields.js';
import type { Surroundings } from '../../mesh/surroundings.js';
import { closedFieldsOf } from '../../mesh/types/content-schema.js';
import { isOfType, TYPES_HOME } from '../../mesh/type-name.js';
import type { Step } from '../schema.js';
import { isTemplate } from '../template.js';
import { termsOf } from './conditions.js';
import { didYouMean } from './did-you-mean.js';
import { nodeAt, type Page } from './pages.js';

/** A type of another space can have no case in this one. */
async function caseTypesFor(page: Page, around: Surroundings): Promise<TypeNode[]> {
  const homes = [TYPES_HOME, partitionOf(page.path)];
  const isShared = PLATFORM_PARTITIONS.some((name) => samePath(name, partitionOf(page.path)));
  const types = (await around.all('NodeType')) as TypeNode[];
  return types.filter(
    ({ path, content }) =>
      isObject(content?.parties) && (isShared || homes.some((home) => samePath(home, partitionOf(path)))),
  );
}

/** `{{ case.prise }}` and `until: stauts:Paid`, if every kind of case here lists its fields. */
function fieldFaults(step: Step, types: TypeNode[]): string[] {
  const declared = types.map(closedFieldsOf);
  if (declared.length === 0 || declared.includes(undefined)) return [];
  const known = ['path', ...declared.flatMap((fields) => fields ?? [])];
  const named = [...JSON.stringify(step).matchAll(/\{\{-?\s*case\.([\p{L}\p{N}_]+)/gu)].map(([, field = '']) => field);
  const queried = termsOf(step.expect?.until ?? '').flatMap(
    ({ field }) => field?.replace(/^content\./, '').split('.', 1) ?? [],
  );
  const isKnown = (field: string): boolean => known.some((name) => samePath(name, field));
  return [
    ...new Set([...named, ...queried.filter((field) => ![...NODE_FIELDS, 'unchecked'].includes(field.toLowerCase()))]),
  ]
    .filter((field) => !isKnown(field))
    .map(
      (field) => `no kind of case has the field '${field}'.${didYouMean(field, known) || ' Add it to the type first.'}`,
    );
}

export async function caseFaults(step: Step, page: Page, around: Surroundings): Promise<string[]> {
  const { send, expect } = step;
  if (!send && !expect && !JSON.stringify(step).includes('case.')) return [];
  const types = await caseTypesFor(page, around);
  const roles = types.flatMap(({ content }) => Object.keys(content?.parties ?? {}));
  const roleFault = (place: string, role: string): string[] =>
    isTemplate(role) || roles.includes(role)
      ? []
      : [
          `${place}: no type of this space has the role '${role}'.${didYouMean(role, roles) || " Add it to the type's parties."}`,
        ];

  const faults = [send?.to ?? [], send?.cc ?? []].flat().flatMap((to) => {
    if (!to.includes('@')) return roleFault('send', to);
    return /^[^\s@<>,;{}]+@[^\s@<>,;{}]+$/.test(to)
      ? []
      : `send: '${to}' is neither a role nor one address written out.`;
  });
  faults.push(...fieldFaults(step, types));
  if (!expect) return faults;

  const { from, within } = expect;
  if (from !== undefined && !from.includes('/')) faults.push(...roleFault('expect', from));
  else if (from !== undefined && !isTemplate(from)) {
    const trigger = await nodeAt(around, from);
    const isHook = trigger && isOfType(trigger, 'Trigger') && JSON.stringify(trigger.content).includes('"webhook"');
    if (!isHook)
      faults.push(`expect: there is no webhook Trigger at ${from}. Name a role, or save that trigger first.`);
  }
  try {
    if (!isTemplate(within)) durationOf(within);
  } catch (error) {
    faults.push(`expect: ${messageOf(error)}`);
  }
  return faults;
}
