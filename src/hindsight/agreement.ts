// Holds what a double decided against what a person confirmed for the same mail.
import { isDeepStrictEqual } from 'node:util';
import { isObject } from '../common/json.js';
import { SYSTEM } from '../mesh/caller.js';
import { idOf } from '../mesh/paths.js';
import { DESCRIPTION, fieldsOf } from '../reading/matcher/extract/fields.js';
import { findingsOf, sortingOf } from '../runs/step-data.js';
import { withoutTimes } from './compare.js';
import type { Family } from './family.js';
import type { Fields } from './fields.js';
import type { Difference } from './reports.js';
import type { Services } from './services.js';

/** No two writers word a longer text alike. */
const MAX_COMPARED_CHARACTERS = 100;

type Value = readonly [field: string, name: string, value: unknown];

/** Its purposes, whether it needed a person, and the values that it read or, where an agent did the work, wrote. */
export async function decisionsOf(services: Services, family: Family): Promise<Fields> {
  const [run] = family;
  const steps = await services.steps.of(run);
  const purposes = sortingOf(steps)?.requests.map(({ purpose }) => purpose) ?? [];
  const read = purposes.flatMap((purpose, place) => {
    const prefix = purposes.length > 1 ? `${purpose} ${countOf(purpose, purposes.slice(0, place + 1))}.` : '';
    return findingsOf(steps, place).map(({ name, value }) => [name, prefix + name, value] as const);
  });
  const values = read.length > 0 ? read : await writtenBy(services, family);
  return new Map<string, unknown>([
    ['purpose', run.purposes?.toSorted().join(', ')],
    ['needs a person', run.status === 'escalated'],
    ...values.flatMap(([field, name, value]) => (isWording(field, value) ? [] : [[name, value] as const])),
  ]);
}

/** A value that neither double has is one that today's rules no longer ask for. */
export function disagreements(subject: string, confirmed: Fields, double: Fields, other: Fields): Difference[] {
  return [...confirmed]
    .filter(([field]) => double.has(field) || other.has(field))
    .filter(([field, value]) => !isDeepStrictEqual(plain(value), plain(double.get(field))))
    .map(([field, value]) => ({ path: subject, field, before: value ?? null, after: double.get(field) ?? null }));
}

async function writtenBy({ store }: Services, family: Family): Promise<Value[]> {
  const mesh = store.as(SYSTEM, { view: family[0].rehearsal?.view, isBrief: true });
  const latest = new Map(family.flatMap(({ wrote }) => wrote).map(({ path, version }) => [path, version]));
  const types: string[] = [];
  const values: Value[] = [];
  for (const [path, version] of latest) {
    const node = family[0].rehearsal ? await mesh.get(path) : (await mesh.version(path, version))?.node;
    if (!node || !isObject(node.content)) continue;
    const type = idOf(node.nodeType);
    types.push(type);
    const count = countOf(type, types);
    const { content } = node;
    const definition = (await mesh.type(node.nodeType))?.content ?? {};
    const fields = new Set([...Object.keys(content), ...fieldsOf(definition).map(({ name }) => name)]);
    fields.delete(definition.numbering?.field ?? '');
    for (const field of fields) values.push([field, `${type}${count > 1 ? ` ${count}` : ''}.${field}`, content[field]]);
  }
  return values;
}

function countOf(one: unknown, all: unknown[]): number {
  return all.filter((other) => other === one).length;
}

function isWording(field: string, value: unknown): boolean {
  if (field.split('.').at(-1) === DESCRIPTION) return true;
  return typeof value === 'string' && (value.length > MAX_COMPARED_CHARACTERS || withoutTimes(value) !== value);
}

function plain(value: unknown): unknown {
  return typeof value === 'string' ? value.replace(/\s+/g, ' ').trim().toLowerCase() : (value ?? null);
}
