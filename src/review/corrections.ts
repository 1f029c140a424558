// Turns what a person has changed into the facts from which the pages run again.
import { isDeepStrictEqual } from 'node:util';
import { MeshflowError } from '../common/errors.js';
import { isObject, type JsonObject } from '../common/json.js';
import { familyOf } from '../hindsight/family.js';
import { SYSTEM, type Caller } from '../mesh/caller.js';
import type { ViewEdit } from '../mesh/mesh.js';
import type { MeshNode } from '../mesh/node.js';
import { cleanPath, samePath } from '../mesh/paths.js';
import { compileValidator } from '../mesh/types/validator.js';
import { mergePatch } from '../mesh/writes/merge-patch.js';
import type { RunRecord } from '../runs/run-record.js';
import { redoOf, type Redo } from '../runs/redo.js';
import { findingsOf, handOversOf, requestOf, type CallData } from '../runs/entry-data.js';
import type { Entry } from '../runs/entry-log.js';
import type { Verdict } from './card.js';
import type { ReviewParts } from './parts.js';
import { createdBy, WRITTEN_FIELDS } from './take-back.js';

type Changes = Pick<Verdict, 'corrections' | 'facts'>;

/** Refuses, with nothing changed, what could not be stored. */
export async function checkCorrections(
  { store, entries, runs }: ReviewParts,
  caller: Caller,
  run: RunRecord,
  changes: Changes,
): Promise<void> {
  const written = (await familyOf(runs, run)).flatMap(({ wrote }) => wrote.map(({ path }) => path));
  for (const { path, fields } of changes.corrections ?? []) {
    if (!written.some((own) => samePath(own, cleanPath(path)))) {
      const own = written.length > 0 ? `It wrote ${[...new Set(written)].slice(0, 10).join(', ')}.` : 'It wrote none.';
      throw new MeshflowError(
        'invalid_input',
        `Run ${run._id} did not write ${path}, so its review cannot correct it. ${own}`,
      );
    }
    await store.as(caller, { dryRun: true }).patch(cleanPath(path), fields);
  }

  const stored = changes.facts?.length ? await entries.of(run) : [];
  for (const { request, name, value } of changes.facts ?? []) {
    const findings = findingsOf(stored, request);
    const finding = findings.find((known) => known.name === name);
    if (!finding) {
      const known = findings.map((other) => other.name).join(', ') || 'none';
      throw new MeshflowError(
        'invalid_input',
        `Request ${request} has no value or judgement '${name}'. It has: ${known}.`,
      );
    }
    const schema = finding.kind === 'value' ? finding.schema : { enum: finding.choices ?? [true, false] };
    const [fault] = value === null ? [] : compileValidator(schema)(value);
    if (fault)
      throw new MeshflowError('invalid_input', `${JSON.stringify(value)} does not fit ${name}: it ${fault.message}.`);
  }
}

/** Earlier corrections stand, and so does what people have changed on the records themselves. */
export async function redoFor(parts: ReviewParts, run: RunRecord, changes: Changes = {}): Promise<Redo> {
  const stored = await parts.entries.of(run);
  const { pinned = [], patches = [], kept = [], purpose } = redoOf(run) ?? {};
  const pin = (request: number, name: string, value: unknown): void => {
    while (pinned.length <= request) pinned.push({});
    pinned[request] = { ...pinned[request], [name]: value };
  };

  for (const { path: given, fields } of [...(await editsByHand(parts, run, stored)), ...(changes.corrections ?? [])]) {
    const writers = (stored as Entry<CallData>[]).filter(({ wrote }) =>
      wrote?.some(({ path }) => samePath(path, cleanPath(given))),
    );
    const path = writers[0]?.wrote?.find((write) => samePath(write.path, cleanPath(given)))?.path ?? cleanPath(given);
    const stands = (await parts.store.as(SYSTEM).get(path))?.content;

    /** Pins what a fact stands for, and gives the rest. */
    const unpinned = (patch: JsonObject, now: unknown, prefix: string): JsonObject => {
      const rest = Object.entries(patch).flatMap(([member, value]): [string, unknown][] => {
        const [name, old] = [prefix + member, isObject(now) ? now[member] : undefined];
        const hasParts = writers.some(({ data }) =>
          Object.keys(data?.origins ?? {}).some((known) => known.startsWith(`${name}.`)),
        );
        if (isObject(value) && hasParts)
          return Object.entries({ [member]: unpinned(value, old, `${name}.`) }).filter(
            ([, left]) => Object.keys(left).length > 0,
          );
        const writer = writers.findLast(({ data }) => data?.origins?.[name]);
        const fact = writer?.data.origins?.[name]?.fact;
        if (!writer || fact === undefined) return [[member, value]];
        pin(requestOf(writer.key), fact, isObject(value) ? mergePatch(old, value) : value);
        return [];
      });
      return Object.fromEntries(rest);
    };
    const { content, ...outer } = fields;
    const left = isObject(content) ? unpinned(content, stands, '') : content;
    const rest = { ...outer, ...(left !== undefined && !isDeepStrictEqual(left, {}) && { content: left }) };
    if (Object.keys(rest).length > 0) patches.push({ path, fields: rest });
  }
  for (const { request, name, value } of changes.facts ?? []) pin(request, name, value);
  return { pinned, patches, kept, purpose, hidden: [], handedOver: handOversOf(stored).map(({ key }) => key) };
}

async function editsByHand(parts: ReviewParts, run: RunRecord, stored: Entry[]): Promise<ViewEdit[]> {
  const edits: ViewEdit[] = [];
  for (const { path } of await createdBy(parts, run, stored)) {
    const versions = (await parts.store.as(SYSTEM).versions(path)).reverse();
    const since = versions.findLastIndex(({ runId }) => runId === run._id);
    for (const [index, { node, runId, operation }] of versions.entries()) {
      const before = versions[index - 1]?.node;
      if (index <= since || runId || operation !== 'update' || !before) continue;
      const pick = (from: MeshNode): JsonObject =>
        Object.fromEntries(WRITTEN_FIELDS.map((field) => [field, from[field]]));
      edits.push({ path, fields: patchBetween(pick(before), pick(node)) });
    }
  }
  return edits;
}

function patchBetween(before: JsonObject, after: JsonObject): JsonObject {
  const changed = [...new Set([...Object.keys(before), ...Object.keys(after)])].filter(
    (name) => !isDeepStrictEqual(before[name], after[name]),
  );
  return Object.fromEntries(
    changed.map((name) => {
      const [old, now] = [before[name], after[name]];
      return [name, isObject(old) && isObject(now) ? patchBetween(old, now) : (now ?? null)];
    }),
  );
}
