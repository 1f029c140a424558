// Labelled customer queries, dealt into first examples, a stream of mail, and rows that are only ever sorted.
import { readFile } from 'node:fs/promises';
import { parse } from 'csv-parse/sync';
import { sha256 } from '../../src/common/hash.js';

const FIRST_EXAMPLES = 3;

export interface Query {
  text: string;
  purpose: string;
}

export interface Deal {
  /** By purpose. */
  examples: Map<string, string[]>;
  heldOut: Query[];
  stream: Query[];
}

/** A text that the file holds twice is dealt once, so that no held-out row is ever corrected. */
export async function dealQueries(file: string, { seed, heldOut }: { seed: number; heldOut: number }): Promise<Deal> {
  const rows = parse<{ text: string; category: string }>(await readFile(file), { columns: true });
  const byPlace = new Map<string, Query>();
  for (const row of rows) {
    const text = row.text.replace(/\s+/g, ' ').trim();
    const purpose = row.category
      .toLowerCase()
      .replace(/[^a-z_]/g, '')
      .replaceAll('_', '-');
    byPlace.set(sha256(`${seed} ${text.toLowerCase()}`), { text, purpose });
  }
  const examples = new Map<string, string[]>();
  const rest: Query[] = [];
  for (const [, query] of [...byPlace].sort(([one], [other]) => (one < other ? -1 : 1))) {
    const own = examples.get(query.purpose) ?? [];
    if (own.length < FIRST_EXAMPLES) examples.set(query.purpose, [...own, query.text]);
    else rest.push(query);
  }
  return { examples, heldOut: rest.slice(0, heldOut), stream: rest.slice(heldOut) };
}
