// Proposals that need no model: sentences of corrected mail, as examples of a purpose or of a judgement.
import { filterAsync } from '../../common/filter-async.js';
import { wordsOf } from '../../common/words.js';
import { forSorting, purposesOf } from '../../mail/purposes.js';
import { SYSTEM } from '../../mesh/caller.js';
import { lessonFor, matchReading, tellingSentence, type Judge, type KnownMail } from '../../reading/index.js';
import { judgesOf } from '../../rules/readings.js';
import type { RunRecord } from '../../runs/run-record.js';
import { findingsOf } from '../../runs/entry-data.js';
import { stepsAsWritten } from './amend.js';
import { pagesOf, type Idea } from './idea.js';
import type { ProposalParts } from './parts.js';
import { BY_SENDER, type Topic } from './records.js';

const MAX_SENTENCES = 8;
const MAX_COUNTEREXAMPLES = 100;

type Example = { text: string; from: string };

export async function examplesForPurpose(
  parts: ProposalParts,
  topic: Topic,
  runs: RunRecord[],
): Promise<Idea | undefined> {
  const { store, proposals, providers, knownMails } = parts;
  const nodes = await purposesOf(store.as(SYSTEM, { isBrief: true }), topic.space);
  const node = nodes.find(({ id }) => id === topic.purpose);
  if (!node) return undefined;
  const purposes = nodes.map(forSorting);
  const reason = `People gave this purpose to mail that the rules had sorted otherwise.`;

  if (providers.serving) {
    const mails = await Promise.all(runs.slice(-MAX_SENTENCES).map((run) => knownMails.get(run)));
    const examples = mails.flatMap((mail) => {
      const text = mail?.purposes.join() === node.id && tellingSentence(mail, purposes, node.id);
      return text ? { text, from: mail.id } : [];
    });
    return ideaOf(node.path, examples, reason);
  }

  const shunned = new Set(await proposals.distinct('shunned', { topic: topic._id, status: 'declined' }));
  const known = await knownMails.of(topic.space, topic.runIds);
  const lesson = await lessonFor(
    purposes,
    node.id,
    known.map((mail) => (shunned.has(mail.id) ? { ...mail, sentences: [] } : mail)),
  );
  const idea = lesson && ideaOf(node.path, lesson.examples, reason);
  return idea && { ...idea, screened: { count: known.length, affects: lesson.affects } };
}

/** A judgement that was wrongly false can gain an example. Nothing that could be added makes one false. */
export async function examplesForJudge(
  parts: ProposalParts,
  topic: Topic,
  runs: RunRecord[],
): Promise<Idea | undefined> {
  const { name = '', purpose = '' } = topic;
  const isJudged = async (run: RunRecord | null, value: boolean): Promise<boolean> => {
    const entries = run ? await parts.entries.of(run) : [];
    const own = (run?.purposes ?? []).flatMap((_, request) => findingsOf(entries, request));
    return own.some((finding) => finding.name === name && finding.value === value);
  };
  const asked = (await pagesOf(parts, runs)).flatMap((page) =>
    stepsAsWritten(page).flatMap(({ judge }) =>
      judge && Object.hasOwn(judge, name) ? { page, question: judgesOf(judge)[name] } : [],
    ),
  );
  const { page, question } = asked[0] ?? {};
  if (!page || !question || question.choices) return undefined;

  const ofPurpose = (await parts.knownMails.of(topic.space, [])).filter(({ purposes }) => purposes.includes(purpose));
  const others = await filterAsync(ofPurpose.slice(0, MAX_COUNTEREXAMPLES), async ({ id }) =>
    isJudged(await parts.runs.findOne({ _id: id }), false),
  );
  const [usual] = (await purposesOf(parts.store.as(SYSTEM), topic.space))
    .filter(({ id }) => id === purpose)
    .map(forSorting);
  const commonplace = new Set(
    [...(usual?.examples ?? []), ...others.flatMap(({ sentences }) => sentences)].flatMap(wordsOf),
  );

  const examples: Example[] = [];
  for (const run of await filterAsync(runs.slice(-MAX_SENTENCES), (one) => isJudged(one, true))) {
    const mail = await parts.knownMails.get(run);
    const known = [...(question.examples ?? []), ...examples.map(({ text }) => text)];
    if (!mail || (await holds(known, mail))) continue;
    const text = await decidingSentence(mail, { question, others, commonplace });
    if (text) examples.push({ text, from: mail.id });
  }
  const idea = ideaOf(page.path, examples, `People judged '${name}' true where the examples had said false.`);
  return idea && { ...idea, edit: { ...idea.edit, judge: name } };
}

/** Of those that fit the fewest other mails, the one most like the question and least like all mail of its purpose. */
async function decidingSentence(
  mail: KnownMail,
  { question, others, commonplace }: { question: Judge; others: KnownMail[]; commonplace: Set<string> },
): Promise<string | undefined> {
  const asked = new Set([question.ask, ...(question.examples ?? [])].flatMap(wordsOf));
  const weighed: { text: string; weight: number }[] = [];
  for (const text of await filterAsync(mail.sentences, (sentence) => holds([sentence], mail))) {
    const words = wordsOf(text);
    const own = words.reduce((sum, word) => sum + (commonplace.has(word) ? 0 : asked.has(word) ? 3 : 1), 0);
    const misfits = await filterAsync(others, (other) => holds([text], other));
    weighed.push({ text, weight: own / (3 * words.length + 3) - misfits.length });
  }
  return weighed.sort((one, other) => other.weight - one.weight)[0]?.text;
}

async function holds(examples: string[], { post }: KnownMail): Promise<boolean> {
  const task = { post, extracts: {}, judges: { it: { ask: '', examples } }, prose: [], asksVeto: false };
  const { it } = (await matchReading(task)).judgements;
  return it !== undefined && 'value' in it && it.value === true;
}

function ideaOf(
  path: string,
  examples: Example[],
  reason: string,
): (Idea & { edit: { kind: 'examples' } }) | undefined {
  if (examples.length === 0) return undefined;
  const text = examples.map((example) => example.text.replace(/\s+/g, ' ')).join('\n');
  return {
    path,
    edit: { kind: 'examples', text },
    reason,
    wordedBy: BY_SENDER,
    sources: [...new Set(examples.map(({ from }) => from))],
  };
}
