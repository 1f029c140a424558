// Where the values of a version came from, and what its reviewer said.
import type { MeshNode } from '../mesh/node.js';
import type { Origin } from '../rules/effects.js';
import type { RunRecord } from '../runs/run-record.js';
import { VERDICT_KEY, type CallData, type VerdictData } from '../runs/entry-data.js';
import type { Entry } from '../runs/entry-log.js';
import { changedFields, fieldsOf } from './fields.js';
import type { Why } from './reports.js';
import type { Source } from './source-words.js';

type Explained = Why['versions'][number];

/** For the values that the entry changed. A default has no source, nor has what an agent wrote by a call of its own. */
export function sourcesOf(entries: Entry[], writer: Entry, node: MeshNode, before?: MeshNode): Source[] {
  const origins = (writer.data as CallData | null | undefined)?.origins ?? {};
  const values = fieldsOf(node);
  return changedFields(fieldsOf(before), values).flatMap((field) => {
    // An origin is named as in the content, where a field may share its name with one of the node.
    const name = field.replace(/^content\./, '');
    if (name === field && Object.hasOwn(node, field)) return [];
    const origin: Origin | undefined =
      writer.shown?.kind === 'review' ? { kind: 'person' } : (origins[name] ?? origins[name.split('.')[0] ?? '']);
    if (!origin || (origin.kind === 'rule' && !origin.page)) return [];
    const { kind, words, file, page } = origin;
    const by = kind === 'person' ? verdictBefore(entries, writer.pass)?.by : undefined;
    return { field, value: values.get(field) ?? null, kind, words, file, page, by };
  });
}

export function reviewOf(run: RunRecord, entries: Entry[], pass: number): Explained['review'] {
  if (pass !== run.pass) return verdictBefore(entries, pass + 1);
  // A refusal that has undone nothing of this pass was that of the one before.
  if (!run.review || (run.review === 'refused' && !run.undone && verdictBefore(entries, pass))) return undefined;
  return { state: run.review, ...(run.review !== 'open' && run.reviewed) };
}

function verdictBefore(entries: Entry[], pass: number): VerdictData | undefined {
  return entries.find((entry) => entry.pass === pass && entry.key === VERDICT_KEY)?.data as VerdictData | undefined;
}
