// The records on a card, each value with where it came from.
import { isDeepStrictEqual } from 'node:util';
import { isObject, type JsonObject } from '../common/json.js';
import type { Mesh } from '../mesh/mesh.js';
import type { TypeContent } from '../mesh/node-type.js';
import type { MeshNode, WriteRef } from '../mesh/node.js';
import { propertiesOf, shapeOf } from '../mesh/types/properties.js';
import type { Origin, Origins } from '../rules/effects.js';
import { requestOf, type CallData } from '../runs/entry-data.js';
import type { Entry } from '../runs/entry-log.js';
import type { ValueSource } from '../runs/value-source.js';
import type { Card, CardValue } from './card.js';

const MAX_RECORDS = 20;

type Shown = Pick<Card, 'records' | 'moreRecords'> & {
  /** Each as the number of its request and its name. */
  shownFacts: Set<string>;
};

export async function recordsOf(mesh: Mesh, wrote: WriteRef[], entries: Entry[]): Promise<Shown> {
  const paths = [...new Set(wrote.map(({ path }) => path))];
  const shown: Shown = { records: [], moreRecords: Math.max(0, paths.length - MAX_RECORDS), shownFacts: new Set() };
  for (const path of paths.slice(0, MAX_RECORDS)) {
    const node = await mesh.get(path);
    const own = wrote.filter((write) => write.path === path).sort((one, other) => one.version - other.version);
    const [first] = own;
    if (!node || !first) continue;
    const writers = (entries as Entry<CallData | null>[]).filter((entry) =>
      entry.wrote?.some((write) => write.path === path),
    );
    const isNew = first.operation === 'create' || writers[0]?.shown?.tool === 'Create';
    const [type, before, left] = await Promise.all([
      mesh.type(node.nodeType),
      isNew ? undefined : mesh.version(path, first.version - 1),
      mesh.version(path, own.at(-1)?.version ?? 0),
    ]);
    const origins: Origins = {};
    for (const { key, data, shown: call } of writers) {
      const byAgent = call?.kind === 'tool' && !data?.origins;
      if (byAgent) origins[''] = { kind: 'agent' };
      Object.assign(origins, data?.origins);
      for (const { fact } of Object.values(data?.origins ?? {})) shown.shownFacts.add(`${requestOf(key)} ${fact}`);
    }
    const values = valuesOf(type?.content ?? {}, { now: node, before: before?.node, left: left?.node, origins });
    shown.records.push({
      path,
      name: node.name,
      nodeType: node.nodeType,
      operation: isNew ? 'create' : 'update',
      values,
    });
  }
  return shown;
}

interface States {
  now: MeshNode;
  /** Before the run, and as the run left it. */
  before?: MeshNode;
  left?: MeshNode;
  /** That with no name is for all the others. */
  origins: Origins;
}

function valuesOf(type: TypeContent, { now, before, left, origins }: States): CardValue[] {
  const [values, old, written] = [leavesOf(now.content), leavesOf(before?.content), leavesOf(left?.content)];
  const properties = propertiesOf(type);
  const places = Object.keys(properties);
  const placeOf = (name: string): number => places.indexOf(name.split('.')[0] ?? '') + 1 || Infinity;
  const missing = Object.keys(origins).filter(
    (name) => name && !properties[name]?.readOnly && properties[name]?.type !== 'object',
  );
  const names = before
    ? [...new Set([...old.keys(), ...written.keys()])].filter(
        (name) => !isDeepStrictEqual(old.get(name), written.get(name)),
      )
    : [
        ...new Set([
          ...values.keys(),
          ...missing.filter((name) => ![...values.keys()].some((known) => known.startsWith(`${name}.`))),
        ]),
      ];

  return names
    .sort((one, other) => (placeOf(one) === placeOf(other) ? 0 : placeOf(one) - placeOf(other)))
    .map((name) => {
      const value = values.get(name);
      const schema =
        schemaOf(type, name) ?? (value === undefined ? {} : { type: Array.isArray(value) ? 'array' : typeof value });
      const isMeshs = !before && (name === type.numbering?.field || name === type.owners?.[0]);
      const [field = ''] = name.split('.');
      const origin = origins[name] ?? origins[field] ?? origins[''];
      const isDefault = origin?.kind === 'rule' && !origin.page;
      const source = !isDeepStrictEqual(value, written.get(name))
        ? { kind: 'person' as const }
        : isMeshs || isDefault
          ? { kind: 'mesh' as const }
          : origin && sourceOf(origin);
      const title = typeof schema.title === 'string' ? schema.title : name;
      return {
        name,
        title,
        value,
        before: old.get(name),
        source: value === undefined ? undefined : source,
        schema: isMeshs ? undefined : shapeOf(schema),
      };
    });
}

export function sourceOf({ kind, words, file, page }: Origin): ValueSource {
  return { kind, words, file, page };
}

/** A field of an object whose schema depends on the record is looked for in all the named schemas of its type. */
function schemaOf(type: TypeContent, name: string): JsonObject | undefined {
  const [field = '', member, ...deeper] = name.split('.');
  const own = propertiesOf(type)[field];
  if (member === undefined || deeper.length > 0) return member === undefined ? own : undefined;
  const candidates = [own, ...Object.values(type.schemas ?? {})];
  return candidates.map((schema) => propertiesOf({ schema, schemas: type.schemas })[member]).find(Boolean);
}

function leavesOf(content: unknown, prefix = ''): Map<string, unknown> {
  const members = isObject(content) ? Object.entries(content) : [];
  return new Map(
    members.flatMap(([name, value]) =>
      isObject(value) ? [...leavesOf(value, `${prefix}${name}.`)] : [[prefix + name, value] as const],
    ),
  );
}
