import { forSorting, purposesOf } from '../../mail/purposes.js';
import { idOf } from '../../mesh/paths.js';
import { engineOf, type ThreadMail } from '../../providers/model.js';
import { matchRequests, senderLanguage, similarExamples, sortingQuestion, type Request } from '../../reading/index.js';
import { earlierRuns, howItWent } from '../../runs/earlier-runs.js';
import type { Ending, RunRecord } from '../../runs/run-record.js';
import { redoOf } from '../../runs/redo.js';
import { SORTING_KEY, sortingOf, type SortingData } from '../../runs/entry-data.js';
import * as to from '../../runs/transitions.js';
import { inheritedDoubt } from '../calls/doubt.js';
import { Stop, type Course, type Performed } from '../course.js';
import { endingFor } from '../ending.js';
import { askQuestion, type Failure } from '../model/ask-question.js';
import type { Matter } from '../page-effects.js';
import { fingerprintOf, type Recording } from '../recording.js';
import { mailboxsReasons } from '../under-review.js';
import { NO_POST } from './read-mail.js';
import { reasonsOfRedo } from './redo.js';
import { describeUnread, filesOf, hasFiles } from './unread-files.js';

const OUTPUT_TOKENS = 4_000;
const LABEL = 'Detect the purpose';

/** Splits the mail into its requests. If none has a purpose, the run ends. */
export async function sortMail(course: Course, post: Matter['post']): Promise<SortingData> {
  const sorted = await requestsOf(course, post);
  const { outsiderTo, cause } = course.run;
  const isAnswer = sorted.requests[0]?.isAnswer;
  const purposes =
    isAnswer && cause?.purposes?.length ? cause.purposes : sorted.requests.flatMap(({ purpose }) => purpose ?? []);
  if (outsiderTo && !redoOf(course.run)?.purpose) {
    await course.change(to.sort(purposes, []));
    throw new Stop({
      status: 'escalated',
      summary: `The message is about ${outsiderTo}, and its sender is no party to that case.`,
    });
  }
  if (purposes.length === 0) throw new Stop(endingWithoutPurpose(course.run, post.thread, sorted.requests));

  const { run, world } = course;
  if (run.purposes) return sorted;
  const doubts = world.isReviewed ? sorted.requests.flatMap((request) => request.doubts ?? []) : [];
  const reasons = [...(await mailboxsReasons(course, purposes)), ...reasonsOfRedo(run), ...doubts];
  const earlier = post.thread.length > 1 && world.isReviewed ? await earlierRuns(course.services.runs, run) : [];
  await course.change(to.sort(purposes, reasons, run.doubt ?? inheritedDoubt(earlier)));
  return sorted;
}

async function requestsOf(course: Course, post: Matter['post']): Promise<SortingData> {
  const { run, journal, world } = course;
  if (run.cause?.page && !redoOf(run)?.purpose) return answerOf(course, post, run.cause.page);
  const stored = journal.has(SORTING_KEY) ? journal.peek<SortingData | { failure: Failure }>(SORTING_KEY) : undefined;
  const isKnown = stored !== undefined && 'requests' in stored.data;
  const { mesh, read } = course.session({ isBrief: true });
  const purposes = isKnown ? [] : await purposesOf(mesh, run.space);
  const earlier =
    !isKnown && post.thread.length > 1
      ? (run.earlier ?? howItWent(await earlierRuns(course.services.runs, run)))
      : undefined;
  const task = { purposes: purposes.map(forSorting), earlier };

  function toEntry(given: Request[]): Performed<SortingData> {
    const requests = given.map((request) => ({
      ...request,
      instructions: purposes.find(({ id }) => id === request.purpose)?.content?.instructions,
    }));
    const label = `Purpose: ${requests.map(({ purpose }) => purpose ?? 'none').join(', ')}`;
    const language = senderLanguage({ thread: post.thread, documents: [], pictures: [] });
    return {
      shown: { kind: 'purpose', label, text: requests.map(({ reason }) => reason).join('\n') },
      data: { requests, language },
      read,
    };
  }

  const { models } = course;
  const settled =
    settledRequests(run, world.recording) ??
    (purposes.length === 0 && !isKnown ? [{ words: [], reason: 'The space has no purposes.' }] : undefined);
  if (settled || !models) {
    const pace = settled || !hasFiles(post.thread) ? 'read' : 'slow';
    const entry = await course.enter(SORTING_KEY, { label: LABEL, pace }, async () =>
      toEntry(settled ?? (await matchRequests({ ...task, bulk: run.bulk, post: await post.whole() }))),
    );
    if ('requests' in entry.data) return entry.data;
    throw new Stop({
      status: 'failed',
      summary: 'The model that was sorting this mail is no longer set up. Retry the run.',
    });
  }

  const sorted = await askQuestion<Request[], SortingData>(course, {
    ...{ key: SORTING_KEY, label: LABEL, kind: 'purpose', models, tier: 'light', outputTokens: OUTPUT_TOKENS, toEntry },
    fingerprint: () =>
      fingerprintOf(
        sortingQuestion({ ...task, post: NO_POST }).request,
        idOf(run.email ?? ''),
        engineOf(models, 'light'),
        ...similarExamples(task.purposes, post.thread).map((example) => JSON.stringify(example)),
      ),
    question: async () => sortingQuestion({ ...task, post: await post.whole() }),
    // The purposes may point elsewhere by now.
    reuse: ({ data }) => {
      const entry = toEntry(data.requests);
      return { ...entry, data: { ...data, ...entry.data } };
    },
  });
  if ('failure' in sorted) throw new Stop(endingFor(sorted.failure));
  return sorted;
}

/** The case has waited for this mail, and says which page takes it. */
async function answerOf(course: Course, { thread }: Matter['post'], instructions: string): Promise<SortingData> {
  const { data } = await course.enter<SortingData>(SORTING_KEY, { label: LABEL, pace: 'read' }, () => {
    const request = {
      purpose: 'answer',
      words: [],
      reason: 'Its case was waiting for it.',
      instructions,
      isAnswer: true,
    };
    const language = senderLanguage({ thread, documents: [], pictures: [] });
    return Promise.resolve({
      shown: { kind: 'purpose', label: 'Purpose: answer', text: request.reason },
      data: { requests: [request], language },
    });
  });
  return data;
}

/** A person has named the purpose, or has corrected what was read for the requests as they were. */
function settledRequests(run: RunRecord, recording: Recording): Request[] | undefined {
  const redo = redoOf(run);
  if (redo?.purpose) return [{ purpose: redo.purpose, words: [], reason: 'A person chose this purpose.' }];
  if (redo?.verdict?.kind !== 'correct' && !redo?.pinned.length) return undefined;
  return sortingOf(recording.all(() => true))?.requests;
}

function endingWithoutPurpose({ bulk }: RunRecord, thread: ThreadMail[], requests: Request[]): Ending {
  if (bulk) {
    const setAside = `It is ${bulk}, and no purpose matches it.`;
    return { status: 'done', summary: `Set aside. ${setAside}`, setAside };
  }
  const unreadable = filesOf(thread.at(-1)).filter((file) => file.unreadable);
  const cause = unreadable.length > 0 ? describeUnread(unreadable) : requests.map(({ reason }) => reason).join(' ');
  return { status: 'escalated', summary: `No purpose matches this message. ${cause}`.trim() };
}
