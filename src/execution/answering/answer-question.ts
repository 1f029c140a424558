// The step `answer`: a model words it, and code holds it against its sources.
import type { JsonObject } from '../../common/json.js';
import type { Passage } from '../../mesh/passage.js';
import { idOf } from '../../mesh/paths.js';
import { engineOf, type Models } from '../../providers/model.js';
import {
  answeringQuestion,
  documentsShownWhole,
  sendersTexts,
  unfoundedIn,
  type Answered,
  type AnsweringTask,
} from '../../reading/index.js';
import type { AnswerOutcome, AnswerTask } from '../../rules/effects.js';
import type { SourcesData } from '../../runs/entry-data.js';
import type { Entry } from '../../runs/entry-log.js';
import type { Course } from '../course.js';
import { NO_POST } from '../mail/read-mail.js';
import { askQuestion, type Failure } from '../model/ask-question.js';
import type { Matter } from '../page-effects.js';
import { fingerprintOf } from '../recording.js';
import { requireReview } from '../under-review.js';
import { passagesForModel, passagesForPerson } from './find-passages.js';

const OUTPUT_TOKENS = 8_000;
const MAX_FACT_CHARACTERS = 4_000;
const MAX_REASON_CHARACTERS = 300;
const LABEL = 'Answer from the documents';

type Attempt = SourcesData & { outcome: AnswerOutcome };

/** A person who retries the run may have added what was missing, so a hand-over is then tried anew. */
export async function answerQuestion(
  course: Course,
  key: string,
  matter: Matter,
  task: AnswerTask,
): Promise<AnswerOutcome> {
  const hasFailed = ({ data }: Entry<Attempt>): boolean => 'reason' in data.outcome;
  const entry = await course.retrying(key, hasFailed, async (own) => {
    const last = `${own}/sources`;
    const data = course.journal.has(last) ? undefined : await attempt(course, own, matter, task);
    return course.enter(last, { label: LABEL, pace: 'read' }, () => Promise.resolve({ data: data as Attempt }));
  });
  return entry.data.outcome;
}

async function attempt(course: Course, key: string, matter: Matter, task: AnswerTask): Promise<Attempt> {
  const { models } = course;
  const { from } = task;
  const { passages, unread, isEmpty } = await (models
    ? passagesForModel(course, key, matter, { from, models })
    : passagesForPerson(course, key, matter, from));
  const notSearched = unread.map((file) => `Not searched: ${file}`);
  const toPerson = (reason: string): Attempt => ({
    outcome: { reason: [reason, ...notSearched].join('\n') },
    sources: passages.map((passage) => ({ ...passage, isUsed: false })),
  });

  if (isEmpty)
    return toPerson(
      `There is no text at ${from} to answer from. It may have been moved, or lie outside this space. Correct the step's path.`,
    );
  if (passages.length === 0) return toPerson(`Nothing at ${from} fits this question.`);
  if (!models)
    return toPerson(`No model is set up to word an answer. The passages of ${from} that fit best are with the mail.`);
  const answered = await ask(
    course,
    `${key}/answer`,
    { matter, models },
    { passages, prose: task.prose, facts: within(task.facts) },
  );
  if ('failure' in answered) return toPerson(`The question could not be answered. ${answered.failure.reason}`);
  const { unanswered, used, text } = answered;
  if (unanswered || !text)
    return toPerson(
      `The documents at ${from} do not answer this. ${unanswered.slice(0, MAX_REASON_CHARACTERS)}`.trim(),
    );
  if (used.includes(-1)) return toPerson("The model's answer was not used: it names a passage that it was not shown.");
  if (used.length === 0) return toPerson("The model's answer was not used: it names no passage.");

  const sources = used.flatMap((at) => passages[at] ?? []);
  const texts = sources.flatMap((source) => [source.text, source.name]);
  const doubtful = unfoundedIn(text, { texts, facts: task.ownFacts });
  const ofSender = doubtful.length > 0 ? sendersTexts({ post: await matter.post.whole(), among: matter.among }) : [];
  const invented = unfoundedIn(text, {
    texts: [...texts, ...ofSender],
    facts: [task.facts, matter.post.thread.at(-1)?.date],
  });
  if (invented.length > 0) {
    return toPerson(
      `The model's answer was not used: its sources and the run's facts do not hold ${quoted(invented)}.`,
    );
  }
  for (const doubt of doubtsOn(sources, doubtful, notSearched)) await requireReview(course, doubt);
  return { outcome: { text }, sources: sources.map((passage) => ({ ...passage, isUsed: true })) };
}

function doubtsOn(sources: Passage[], doubtful: string[], notSearched: string[]): string[] {
  return [
    ...(doubtful.length > 0 ? [`The answer has ${quoted(doubtful)} from the sender, and not from the documents.`] : []),
    ...(sources.some(({ isScanned }) => isScanned)
      ? ['The answer rests on a scan, in which a figure may be misread.']
      : []),
    ...notSearched,
  ];
}

function ask(
  course: Course,
  key: string,
  { matter: { post, among, powers }, models }: { matter: Matter; models: Models },
  shown: Pick<AnsweringTask, 'passages' | 'facts' | 'prose'>,
): Promise<Answered | { failure: Failure }> {
  const { tier } = powers;
  const { rehearsal } = course.run;
  const earlier = rehearsal && !rehearsal.model ? course.world.recording.at<Partial<Answered>>(key) : undefined;
  const about = [idOf(post.thread.at(-1)?.path ?? ''), JSON.stringify(among ?? ''), engineOf(models, tier)];
  let filesRead: string[] = [];
  return askQuestion<Answered, Answered>(course, {
    ...{ key, label: LABEL, kind: 'reading', models, tier, outputTokens: OUTPUT_TOKENS },
    fingerprint: () => fingerprintOf(answeringQuestion({ ...shown, post: NO_POST }).request, ...about),
    async question() {
      const whole = await post.whole();
      filesRead = documentsShownWhole(whole);
      return answeringQuestion({ ...shown, post: whole, among, earlierAnswer: earlier?.data.text });
    },
    toEntry: (answered) => ({
      shown: { kind: 'reading', label: LABEL, text: answered.unanswered || answered.text },
      data: answered,
      filesRead: filesRead.length > 0 ? filesRead : undefined,
    }),
  });
}

/** As many as a prompt has room for. */
function within(facts: JsonObject): JsonObject {
  let room = MAX_FACT_CHARACTERS;
  const fits = (entry: [string, unknown]): boolean => {
    const { length } = JSON.stringify(entry);
    return length <= room && Boolean((room -= length));
  };
  return Object.fromEntries(Object.entries(facts).filter(fits));
}

const quoted = (words: string[]): string =>
  words
    .slice(0, 5)
    .map((one) => `"${one.slice(0, 80)}"`)
    .join(', ');
