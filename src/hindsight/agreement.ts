// Holds what a double decided against what a person confirmed for the same mail.
import { isDeepStrictEqual } from 'node:util';
import { isObject } from '../common/json.js';
import { SYSTEM } from '../mesh/caller.js';
import { idOf } from '../mesh/paths.js';
import { DESCRIPTION, fieldsOf } from '../reading/matcher/extract/fields.js';
import { findingsOf, sortingOf } from '../runs/entry-data.js';
import { withoutTimes } from './compare.js';
import type { Family } from './family.js';
import type { Fields } from './fields.js';
import type { Difference } from './reports.js';
import type { Services } from './services.js';

/** No two writers word a longer text alike. */
const MAX_COMPARED_CHARACTERS = 100;

export const PURPOSE = 'purpose';
export const NEEDS_PERSON = 'needs a person';
const RECORDS = 'records';
const COURSE = [PURPOSE, NEEDS_PERSON, RECORDS];

type Value = readonly [field: string, name: string, value: unknown];

/** Its purposes, whether it needed a person, and the values that it read and wrote. */
export async function decisionsOf(services: Services, family: Family): Promise<Fields> {
  const [run] = family;
  const entries = await services.entries.of(run);
  const purposes = sortingOf(entries)?.requests.map(({ purpose }) => purpose) ?? [];
  const read = purposes.flatMap((purpose, place) => {
    const prefix = purposes.length > 1 ? `${purpose} ${countOf(purpose, purposes.slice(0, place + 1))}.` : '';
    return findingsOf(entries, place).map(({ name, value }) => [name, prefix + name, value] as const);
  });
  const { types, values: written } = await writtenBy(services, family);
  const values = [...read, ...written];
  return new Map<string, unknown>([
    [PURPOSE, run.purposes?.toSorted().join(', ')],
    [NEEDS_PERSON, run.status === 'escalated'],
    [RECORDS, types.toSorted().join(', ')],
    ...values.flatMap(([field, name, value]) => (isWording(field, value) ? [] : [[name, value] as const])),
  ]);
}

/** A value that neither double has is one that today's rules no longer ask for. */
export function disagreements(subject: string, confirmed: Fields, double: Fields, other: Fields): Difference[] {
  const names = [...confirmed.keys()];
  // A step may put right what was misread, so a value that went into a record counts as it stands there.
  const isWritten = (field: string): boolean => names.some((name) => name.endsWith(`.${field}`));
  return [...confirmed]
    .filter(([field]) => (double.has(field) || other.has(field)) && (COURSE.includes(field) || !isWritten(field)))
    .filter(([field, value]) => !isDeepStrictEqual(plain(value), plain(double.get(field))))
    .map(([field, value]) => ({ path: subject, field, before: value ?? null, after: double.get(field) ?? null }));
}

/** Without the values of a record that is not there. */
export function inBrief(misses: Difference[]): Difference[] {
  const lacksRecord = misses.some(({ field }) => field === RECORDS);
  return misses.filter(({ field, after }) => !lacksRecord || after !== null || COURSE.includes(field));
}

async function writtenBy({ store }: Services, family: Family): Promise<{ types: string[]; values: Value[] }> {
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
  return { types, values };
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
