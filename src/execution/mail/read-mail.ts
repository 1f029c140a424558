// The one reading that a page's `extract` and `judge` steps and its prose share.
import { MeshflowError } from '../../common/errors.js';
import { sendsFor } from '../../mail/mailbox.js';
import { idOf } from '../../mesh/paths.js';
import { engineOf } from '../../providers/model.js';
import {
  givesValue,
  matchReading,
  readingQuestion,
  type Post,
  type Reading,
  type ReadingTask,
} from '../../reading/index.js';
import type { Effects, Finding } from '../../rules/effects.js';
import { mailboxKeyOf } from '../../runs/run-record.js';
import type { FindingsData, ReadingData } from '../../runs/entry-data.js';
import { pathsOfFiles } from '../agent/conversation.js';
import type { Course, Performed } from '../course.js';
import { askQuestion, type Failure } from '../model/ask-question.js';
import type { Matter } from '../page-effects.js';
import { fingerprintOf } from '../recording.js';
import { requireReview, reviewScan } from '../under-review.js';
import { hasFiles } from './unread-files.js';

const OUTPUT_TOKENS = 16_000;
const LABEL = 'Read the mail';
const WORKED_OUT = 'A value was worked out, and does not stand in the mail as it is.';

/** In its place, a question shows all that it asks, and needs no file opened. */
export const NO_POST: Post = { thread: [], documents: [], pictures: [] };

type Task = Parameters<Effects['read']>[1];
type Read = ReadingData & { reading: Reading; said?: string; usesScan?: boolean };

export async function readMail(course: Course, key: string, matter: Matter, given: Task): Promise<Reading> {
  const { models } = course;
  const { post, among, powers } = matter;
  // A person may have changed the case since, and an old value would undo that.
  const onlyNews = course.isOutsideOwners || course.run.cause?.page !== undefined || undefined;
  const task = { ...given, among, onlyNews };
  if (!models) return readByWords(course, key, matter, task);

  const about = idOf(post.thread.at(-1)?.path ?? '');
  const read = await askQuestion<Reading, Read>(course, {
    ...{ key, label: LABEL, kind: 'reading', models, tier: powers.tier, outputTokens: OUTPUT_TOKENS },
    fingerprint: () =>
      fingerprintOf(readingQuestion({ ...task, post: NO_POST }).request, about, engineOf(models, powers.tier)),
    question: async () => readingQuestion({ ...task, post: await post.whole() }),
    toEntry: (reading, seen, said) => entryOf({ reading, said }, [...reading.filesRead, ...(pathsOfFiles(seen) ?? [])]),
    isSlowToReuse: hasFiles(post.thread),
    // A model is not shown all of a type, such as its limits, so code checks the answer against the type as it is now.
    async reuse({ data, filesRead = [] }) {
      const reading = readingQuestion({ ...task, post: await post.whole() }).read(data.said ?? '');
      return entryOf({ ...data, reading: reading ?? data.reading }, filesRead);
    },
  });
  if ('failure' in read) throw new MeshflowError('invalid_input', `the mail could not be read. ${read.failure.reason}`);
  return read.reading;
}

async function readByWords(
  course: Course,
  key: string,
  { post }: Matter,
  task: Omit<ReadingTask, 'post'>,
): Promise<Reading> {
  const { run, services, world } = course;
  const questions = Object.values(task.judges).map(({ ask }) => ask);
  const pace = hasFiles(post.thread) ? 'slow' : 'read';
  const { data } = await course.enter<Read | { failure: Failure }>(key, { label: LABEL, pace }, async () => {
    const whole = await post.whole();
    const reading = await matchReading({ ...task, post: whole });
    // Outside mail there is no review to catch a wrong guess.
    for (const [name, { ask }] of run.kind === 'mail' ? [] : Object.entries(task.judges)) {
      reading.judgements[name] = { fault: `only a language model or a person can judge this: ${ask}` };
    }
    const scans = whole.documents.filter(({ isScanned }) => isScanned).map(({ path }) => path);
    const used = scans.filter((path) => givesValue(reading.extractions, path));
    // What OCR did not find in a scan may still stand there, such as in handwriting.
    const filesRead = reading.filesRead.filter((path) => used.includes(path) || !scans.includes(path));
    const unreadProse = task.asksVeto ? task.prose : undefined;
    return entryOf({ reading, unreadProse, usesScan: used.length > 0 || undefined }, filesRead);
  });
  if ('failure' in data) throw new MeshflowError('invalid_input', `the mail could not be read. ${data.failure.reason}`);
  if (data.usesScan) await reviewScan(course);

  const reasons = [
    questions.length > 0 && 'No model is set up, so a question was judged by its examples alone.',
    task.asksVeto && 'No model is set up, so nobody has held the prose of its rules against the mail.',
  ].filter((reason) => reason !== false);
  const isNews = reasons.some((reason) => !run.toReview?.includes(reason));
  if (run.kind !== 'mail' || !isNews || !world.isReviewed) return data.reading;
  const { content } = await services.mail.mailbox(mailboxKeyOf(run));
  for (const reason of sendsFor(content, run.purposes) ? [] : reasons) await requireReview(course, reason);
  return data.reading;
}

function entryOf(data: Read, filesRead: string[]): Performed<Read> {
  const { extractions, judgements, veto } = data.reading;
  const lines = [
    ...Object.entries(extractions).map(
      ([name, read]) => `${name}: ${'fault' in read ? read.fault : JSON.stringify(read.values)}`,
    ),
    ...Object.entries(judgements).map(
      ([name, judged]) => `${name}: ${'fault' in judged ? judged.fault : (judged.value ?? 'not known')}`,
    ),
    ...(veto ? [`The prose sends it to a person: ${veto}`] : []),
  ];
  const text =
    lines.join('\n') ||
    (data.unreadProse ? 'No model is set up to read the prose.' : 'The prose does not send it to a person.');
  return {
    shown: { kind: 'reading', label: LABEL, text },
    data,
    filesRead: filesRead.length > 0 ? filesRead : undefined,
  };
}

/** Keeps what a step has taken from the reading, for the reviewer. */
export async function noteFindings(course: Course, key: string, findings: Finding[]): Promise<void> {
  if (course.run.kind !== 'mail') return;
  if (findings.some(({ origin }) => origin?.kind === 'worked-out')) await requireReview(course, WORKED_OUT);
  course.note<FindingsData>({ key, data: { findings } });
}
