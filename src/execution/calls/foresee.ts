// Tries a call without storing anything, to learn which of its writes need approval.
import { stableId } from '../../common/hash.js';
import { isObject } from '../../common/json.js';
import { changedFields } from '../../hindsight/fields.js';
import type { Change, Mesh, SessionOptions } from '../../mesh/mesh.js';
import type { NodeRef } from '../../mesh/node.js';
import { slugOf } from '../../mesh/types/parse-node.js';
import {
  describeWrite,
  heldAmong,
  keyOf,
  NEW_ID,
  valuesSetBy,
  type Clearance,
  type HeldWrite,
  type WriteRules,
} from '../../tools/guarded-writes.js';

const SAMPLES = 100;
const SHOWN = 5;

/** Makes the call in a session that has these options and stores nothing. */
export type Preview = (options: SessionOptions) => Promise<void>;

export interface Foreseen {
  clearance: Clearance;
  /** Differs if the writes do. Absent if none is left that needs approval. */
  digest?: string;
  /** For a person: how many records, and the first few. */
  account: string;
  /** The stored nodes that the account quotes. */
  quoted: NodeRef[];
  by: string[][];
}

interface Trial {
  keys: string[];
  samples: HeldWrite[];
  conditions: Set<string>;
  by: Map<string, string[]>;
  /** False if an earlier attempt has made all of these writes. */
  isDue: boolean;
}

export async function foresee(mesh: Mesh, rules: WriteRules, preview: Preview): Promise<Foreseen> {
  let trial = await tryCall(rules, preview, []);
  const numbered = await numberedFields(mesh, trial.samples);
  const unforeseen = [...numbered.values()].flatMap((field) => [field, `content.${field}`, NEW_ID]);
  if (trial.samples.length > 0) {
    // A tool or a script may write the time or a random id, which a second trial shows.
    const first = trial;
    trial = await tryCall(rules, preview, unforeseen);
    const shifting = differences(first.samples, trial.samples).filter((name) => !unforeseen.includes(name));
    unforeseen.push(...shifting);
    if (shifting.length > 0) trial = await tryCall(rules, preview, unforeseen);
  }
  const shown = trial.samples.slice(0, SHOWN);
  return {
    clearance: { ...rules, keys: trial.keys, unforeseen },
    digest: trial.isDue ? stableId(trial.keys.toSorted().join()) : undefined,
    account: accountOf(
      trial,
      shown.map((held) => describeUnnumbered(held, numbered.get(held.node.nodeType))),
    ),
    by: [...trial.by.values()],
    quoted: shown.flatMap(({ change: { before }, isNew }) =>
      before && !isNew ? [{ path: before.path, version: before.version }] : [],
    ),
  };
}

/** Keeps a short key for each write, so that a long list costs little memory. */
async function tryCall(rules: WriteRules, preview: Preview, unforeseen: string[]): Promise<Trial> {
  const trial: Trial = { keys: [], samples: [], conditions: new Set(), by: new Map(), isDue: false };
  const note = (changes: Change[]): void => {
    for (const held of heldAmong(rules, changes)) {
      if (trial.keys.push(keyOf(held, unforeseen)) <= SAMPLES) trial.samples.push(held);
      if (held.rule.when) trial.conditions.add(held.rule.when);
      for (const names of held.by) trial.by.set(names.join(), names);
    }
  };
  await preview({
    beforeWrite(changes) {
      trial.isDue ||= heldAmong(rules, changes).length > 0;
      // Adding a file makes no version, so `onWrite` does not hear of it.
      note(changes.filter(({ before, version }) => before?.version === version));
    },
    onWrite: (change) => note([change]),
  });
  return trial;
}

/** By `nodeType`. Other runs may take the next numbers while this one waits. */
async function numberedFields(mesh: Mesh, samples: HeldWrite[]): Promise<Map<string, string>> {
  const fields = new Map<string, string>();
  for (const nodeType of new Set(samples.flatMap(({ node, isNew }) => (isNew ? [node.nodeType] : [])))) {
    const field = (await mesh.type(nodeType))?.content?.numbering?.field;
    if (field) fields.set(nodeType, field);
  }
  return fields;
}

function differences(some: HeldWrite[], others: HeldWrite[]): string[] {
  const names = some.flatMap((held, index) => changedFields(valuesSetBy(held), valuesSetBy(others[index] ?? held)));
  return [...new Set(names)];
}

/** The number that a new record got in the trial may go to another. */
function describeUnnumbered(held: HeldWrite, numberedField?: string): string {
  const { node, change } = held;
  const number = numberedField && isObject(node.content) ? node.content[numberedField] : undefined;
  if (change.before || typeof number !== 'string') return describeWrite(held);
  const place = slugOf(number) === node.id ? `a ${node.nodeType} in ${node.namespace ?? 'the root'}` : node.path;
  return describeWrite(held, place).replaceAll(number, '[number to come]');
}

function accountOf({ keys, conditions }: Trial, shown: string[]): string {
  const count = keys.length.toLocaleString('en');
  const match = [...conditions].join(' or ');
  if (keys.length === 1) return `It would ${shown.join()}${match && `, which matches ${match}`}.`;
  const rest = keys.length > shown.length ? [`and ${(keys.length - shown.length).toLocaleString('en')} more`] : [];
  return [`It would write ${count} records${match && ` that match ${match}`}:`, ...shown, ...rest].join('\n');
}
