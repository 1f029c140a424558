import { stableId } from '../../common/hash.js';
import { isObject, type JsonObject } from '../../common/json.js';
import type { Mesh } from '../../mesh/mesh.js';
import { joinPath } from '../../mesh/paths.js';
import { slugOf } from '../../mesh/types/parse-node.js';
import { textOf } from './cells.js';
import type { Destination, RecordRow } from './record-node.js';

/**
 * Gives ids to the rows of one file that have no unique value, in their order. Such a record is known by its values and
 * by how many equal rows stand above it, so the same file finds every path taken when it comes again.
 */
export function rowIds(mesh: Mesh, destination: Destination): (rows: RecordRow[]) => Promise<string[]> {
  const counts = new Map<string, number>();
  const given = new Set<string>();

  async function firstContentAt(id: string): Promise<JsonObject | undefined> {
    const content = (await mesh.versions(joinPath(destination.namespace, id))).at(-1)?.node.content;
    return isObject(content) ? content : undefined;
  }

  /** A row is the same whether or not its list spells out the currency, so that counts only against another one. */
  async function wishesOf({ values, currencies }: RecordRow): Promise<string[]> {
    const full = idOfValues({ ...values, ...currencies }, destination);
    const count = (counts.get(full) ?? 0) + 1;
    counts.set(full, count);
    const [plain, exact] = [idOfValues(values, destination), full].map((id) => (count > 1 ? `${id}-${count}` : id)) as [
      string,
      string,
    ];
    const stored = plain === exact ? undefined : await firstContentAt(plain);
    const isOthers = Object.entries(currencies).some(([field, value]) => (stored?.[field] ?? value) !== value);
    return [...(isOthers ? [] : [plain]), exact, `${exact}-plain`];
  }

  return async (rows) =>
    (await Promise.all(rows.map(wishesOf))).map((wishes) => {
      const id = wishes.find((wish) => !given.has(wish)) as string;
      given.add(id);
      return id;
    });
}

/** Overriding a default says what state a record starts in, not which record it is. */
function idOfValues(values: JsonObject, { type, set, sender = '' }: Destination): string {
  const telling = Object.entries(set).filter(([field]) => !Object.hasOwn(type.content?.defaultValues ?? {}, field));
  const facts = [...Object.entries(values), ...telling].map(([field, value]) => `${field}=${textOf(value)}`);
  return `${slugOf(type.id)}-${stableId(sender, ...facts.sort()).slice(0, 16)}`;
}
