import { isRefusal } from '../../common/errors.js';
import { takesReplies } from '../../mail/email.js';
import { limitsOf } from '../../mail/mailbox.js';
import { engineOf, type ThreadMail } from '../../providers/model.js';
import { languageOfText, translationQuestion } from '../../reading/index.js';
import type { HandOver, Outcome, Reply } from '../../rules/effects.js';
import { isUnderReview, mailboxKeyOf } from '../../runs/run-record.js';
import { redoOf } from '../../runs/redo.js';
import type { NewEntry, Entry } from '../../runs/entry-log.js';
import { causeIn } from '../../tools/replies.js';
import { replyTool } from '../../tools/reply-tool.js';
import type { ToolResult } from '../../tools/tool.js';
import type { Powers } from '../begin.js';
import { judgeCall } from '../calls/approval.js';
import { entryOfCall } from '../calls/call-entry.js';
import type { Course, Performed } from '../course.js';
import { askQuestion } from '../model/ask-question.js';
import { fingerprintOf } from '../recording.js';
import { heedMailbox, requireReview } from '../under-review.js';
import { looseEndsOf } from './loose-ends.js';

const TRANSLATION_TOKENS = 8_000;

export interface ReplyData {
  /** The keys of the steps whose words it holds. */
  covers: string[];
}

interface Handled {
  powers: Powers;
  thread: ThreadMail[];
  /** One for each request. */
  outcomes: Outcome[];
  language?: string;
}

interface Answered {
  handOvers: HandOver[];
  /** What a person should know of the run. */
  notes: string[];
  needsPerson: boolean;
  /** What the requests had to say to the sender. */
  answer?: string;
}

/** Joins the replies of all requests into one and stores it, unless part of the mail has been passed over. */
export async function answerMail(course: Course, handled: Handled): Promise<Answered> {
  const { thread, outcomes } = handled;
  const handOvers = outcomes.flatMap(({ handOver }) => handOver ?? []);
  const edited = redoOf(course.run)?.reply;
  const replies = edited
    ? [{ key: 'edited', text: edited }]
    : outcomes.flatMap((outcome) => outcome.replies).filter(({ text }) => text);
  const { looseEnds, doubts, unseen } = await looseEndsOf(course, thread.at(-1), outcomes);
  const answered = {
    handOvers,
    notes: looseEnds,
    needsPerson: looseEnds.length > 0,
    answer: joined(replies) || undefined,
  };

  if (!takesReplies(thread.at(-1) ?? {})) {
    const note = `No reply was sent, since the sender takes none.${handOvers.length > 0 ? '' : ' The run ended with:'}`;
    return { ...answered, notes: handOvers.length > 0 && replies.length === 0 ? looseEnds : [...looseEnds, note] };
  }
  if (replies.length === 0) return answered;
  if (unseen && !edited) {
    handOvers.push({ key: 'files', reason: `${unseen.files} The sender has not been answered. ${unseen.remedy}` });
    return { ...answered, notes: looseEnds.filter((note) => note !== unseen.files) };
  }
  for (const doubt of doubts) await requireReview(course, doubt);
  const fault = await storeReplies(course, handled, replies);
  if (fault) handOvers.push(fault);
  return answered;
}

/** After a retry, what an earlier reply has said is not said again. */
async function storeReplies(
  course: Course,
  handled: Handled,
  replies: Reply[],
  number = 1,
): Promise<HandOver | undefined> {
  const hasFailed = ({ shown }: Entry<ReplyData>): boolean => shown?.isError === true;
  const entry = await course.retrying(`reply-${number}`, hasFailed, async (key) => {
    const body = course.journal.has(key) ? '' : joined(await translated(course, handled, replies));
    return course.enter(key, { label: 'Reply', pace: 'quick' }, () =>
      storeReply(course, key, handled.powers, { body, replies, number }),
    );
  });
  if (entry.shown?.isError) return { key: entry.key, reason: `Reply failed. ${causeIn(entry.shown.text)}` };
  const unsaid = replies.filter(({ key }) => !entry.data.covers.includes(key));
  return unsaid.length > 0 ? storeReplies(course, handled, unsaid, number + 1) : undefined;
}

async function storeReply(
  course: Course,
  key: string,
  powers: Powers,
  { body, replies, number }: { body: string; replies: Reply[]; number: number },
): Promise<Performed<ReplyData>> {
  const { run, services, world } = course;
  const call = { name: 'Reply', input: { body } };
  const at = {
    key,
    call,
    tool: { ...replyTool, effect: 'write' as const },
    terms: { powers },
    recorded: world.recording.call(key, call),
  };
  const entryOf = (result: ToolResult): NewEntry<ReplyData> => ({
    key,
    ...entryOfCall(at, result),
    data: { covers: replies.map((reply) => reply.key) },
  });

  const verdict = await judgeCall(course, at, { writes: false, preview: () => Promise.resolve() });
  if ('refusal' in verdict) return entryOf(verdict.refusal);
  await heedMailbox(course);
  if (number > 1 && world.isReviewed && number > limitsOf(await services.mail.mailbox(mailboxKeyOf(run))).perRun) {
    await requireReview(course, 'The run has answered this mail before.');
  }
  const text = isUnderReview(run)
    ? 'The reply is stored as a draft, for a person to confirm.'
    : 'The reply is stored and will be sent.';
  try {
    return await world.storeReply(course, key, body, (path) => ({ ...entryOf({ text }), reply: path }));
  } catch (error) {
    if (!isRefusal(error)) throw error;
    return entryOf({ text: `Error: ${error.message}`, isError: true, refused: error.code === 'forbidden' });
  }
}

/** If a translation fails or loses a value, the original goes. */
async function translated(course: Course, { language }: Handled, replies: Reply[]): Promise<Reply[]> {
  const { models } = course;
  const all: Reply[] = [];
  for (const reply of replies) {
    const { key, text, values } = reply;
    const own =
      models && language && values && languageOfText(values.reduce((rest, value) => rest.replaceAll(value, ' '), text));
    if (!models || !language || !values || !own || own === language) {
      all.push(reply);
      continue;
    }
    const question = translationQuestion({ text, values, language });
    const label = 'Translate the reply';
    const answer = await askQuestion<string, { text: string }>(course, {
      ...{ key: `${key}/translation`, label, kind: 'reading', models, tier: 'light', outputTokens: TRANSLATION_TOKENS },
      fingerprint: () => fingerprintOf(question.request, engineOf(models, 'light')),
      question: () => Promise.resolve(question),
      toEntry: (translation) => ({
        shown: { kind: 'reading', label, input: text, text: translation },
        data: { text: translation },
      }),
    });
    all.push('failure' in answer ? reply : { key, text: answer.text });
  }
  return all;
}

function joined(replies: Reply[]): string {
  return [...new Set(replies.map(({ text }) => text.trim()))].join('\n\n');
}
