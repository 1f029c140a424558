// Roles, fields and webhooks that a step names, and that cannot be right.
import { isObject } from '../../common/json.js';
import { PLATFORM_PARTITIONS } from '../../mesh/rights/people.js';
import type { TypeNode } from '../../mesh/node-type.js';
import { partitionOf, samePath } from '../../mesh/paths.js';
import { NODE_FIELDS } from '../../mesh/query/fields.js';
import type { Surroundings } from '../../mesh/surroundings.js';
import { closedFieldsOf } from '../../mesh/types/content-schema.js';
import { isOfType, TYPES_HOME } from '../../mesh/type-name.js';
import type { Step } from '../schema.js';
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
export async function caseFieldFaults(step: Step, page: Page, around: Surroundings): Promise<string[]> {
  if (!step.expect?.until && !JSON.stringify(step).includes('case.')) return [];
  const declared = (await caseTypesFor(page, around)).map(closedFieldsOf);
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

export async function roleFault(
  place: string,
  role: string,
  page: Page,
  around: Surroundings,
): Promise<string | undefined> {
  const roles = (await caseTypesFor(page, around)).flatMap(({ content }) => Object.keys(content?.parties ?? {}));
  if (roles.includes(role)) return undefined;
  return `${place}: no type of this space has the role '${role}'.${didYouMean(role, roles) || " Add it to the type's parties."}`;
}

export async function webhookFault(place: string, path: string, around: Surroundings): Promise<string | undefined> {
  const trigger = await nodeAt(around, path);
  if (trigger && isOfType(trigger, 'Trigger') && JSON.stringify(trigger.content).includes('"webhook"'))
    return undefined;
  return `${place}: there is no webhook Trigger at ${path}. Name a role, or save that trigger first.`;
}
