// A proposal as one caller may see it.
import { wordsOf } from '../../common/words.js';
import type { EmailContent } from '../../mail/index.js';
import { filterAsync } from '../../common/filter-async.js';
import type { RunRecord } from '../../runs/run-record.js';
import type { Viewer } from '../../runs/visibility.js';
import type { ProposalParts } from './parts.js';
import { countOf, type Finding, type ProposalRecord } from './records.js';
import type { Proposal } from './reports.js';

const MAX_LISTED = 20;
/** Fewer words in a row are shared by chance, unless they are a whole line. */
const BORROWED_WORDS = 3;
const MAX_MAIL_CHARACTERS = 100_000;

export async function show(parts: ProposalParts, viewer: Viewer, record: ProposalRecord): Promise<Proposal> {
  const { _id: id, status, path, where, removes, adds, reason, wordedBy, findings, decided, dropped } = record;
  const listed = (outcome: Finding['outcome']): Finding[] =>
    findings.filter((one) => one.outcome === outcome).slice(0, MAX_LISTED);
  const lists = {
    fixed: listed('fixed'),
    broken: listed('broken'),
    changed: listed('changed'),
    notComparable: listed('notComparable'),
  };
  const ids = [...record.sources, ...Object.values(lists).flatMap((list) => list.map(({ runId }) => runId))];
  const found = await parts.runs.find({ _id: { $in: ids } }).toArray();
  const readable = await filterAsync(found, async (run) => (await viewer.sees(run)) && viewer.readsAllOf(run));
  const runOf = (runId: string): RunRecord[] => readable.filter(({ _id }) => _id === runId);
  const mailOf = ({ _id: runId, title, sender }: RunRecord): Proposal['fixed'][number] => ({ runId, title, sender });
  const mailsOf = (some: Finding[]): Proposal['broken'] =>
    some.flatMap(({ runId, fields }) => runOf(runId).map((run) => ({ ...mailOf(run), fields })));

  const mesh = parts.store.as(viewer.caller, { isBrief: true });
  const sourceOf = async (run: RunRecord): Promise<Proposal['sources'][number]> => {
    const { subject = '', body = '' } = (run.email && (await mesh.get<EmailContent>(run.email))?.content) || {};
    return { ...mailOf(run), email: run.email, words: borrowed(adds, `${subject}\n${body}`), doubt: run.doubt };
  };
  return {
    ...{ id, status, path, where, removes, adds, reason, wordedBy, decided, dropped },
    fixes: countOf(record, 'fixed'),
    breaks: countOf(record, 'broken'),
    changes: countOf(record, 'changed'),
    tried: Math.max(findings.length - countOf(record, 'notComparable'), record.screened?.count ?? 0),
    fixed: mailsOf(lists.fixed),
    broken: mailsOf(lists.broken),
    changed: mailsOf(lists.changed),
    notComparable: mailsOf(lists.notComparable),
    sources: await Promise.all(record.sources.flatMap(runOf).map(sourceOf)),
    createdAt: record.createdAt.toISOString(),
    version: record.wrote?.find(({ key }) => key === record.key)?.version,
  };
}

/** The passages of a text that stand in the mail too, whatever their case and punctuation. */
export function borrowed(text: string, mail: string): string[] {
  const said = ` ${wordsOf(mail.slice(0, MAX_MAIL_CHARACTERS)).join(' ')} `;
  return text.split('\n').flatMap((line) => {
    const words = [...line.matchAll(/[\p{L}\p{N}\p{M}]+/gu)];
    const length = Math.min(BORROWED_WORDS, words.length);
    const spans: { from: number; to: number }[] = [];
    for (const [at, { index: from }] of words.entries()) {
      const last = words[at + length - 1];
      const to = last ? last.index + last[0].length : from;
      if (!last || !said.includes(` ${wordsOf(line.slice(from, to)).join(' ')} `)) continue;
      const open = spans.at(-1);
      if (open && from < open.to) open.to = to;
      else spans.push({ from, to });
    }
    return spans.map(({ from, to }) => line.slice(from, to));
  });
}
