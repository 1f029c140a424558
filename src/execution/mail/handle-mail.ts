import { isRefusal } from '../../common/errors.js';
import { readThread } from '../../mail/index.js';
import { cleanPath } from '../../mesh/paths.js';
import { postOf, type Post } from '../../reading/index.js';
import type { Outcome } from '../../rules/effects.js';
import { follow, type Occasion } from '../../rules/index.js';
import type { Ending } from '../../runs/run-record.js';
import { redoOf } from '../../runs/redo.js';
import { OUTCOME_KEY, prefixOf, requestOf, type OutcomeData, type SortedRequest } from '../../runs/entry-data.js';
import type { Powers } from '../begin.js';
import { caseFactsOf } from '../cases/case-facts.js';
import type { Course } from '../course.js';
import { noteHandOver } from '../ending.js';
import { pageEffects, type Matter } from '../page-effects.js';
import { dangling, loadPage } from '../pages.js';
import { answerMail } from './answer-mail.js';
import { keptFilesOf } from './keep-attachments.js';
import { hasWritten } from './loose-ends.js';
import { finishCorrections } from './redo.js';
import { sortMail } from './sort-mail.js';

/** Does what a mail asks for, up to its stored reply, and says how the run ends once that is let out. */
export async function handleMail(course: Course, powers: Powers): Promise<Ending> {
  const { run } = course;
  const thread = await readThread(course.glance(), run.email ?? '');
  let whole: Promise<Post> | undefined;
  const post = {
    thread,
    whole: () => (whole ??= postOf(course.session().mesh, thread, { readsScans: !course.models })),
  };
  const ofCase = await caseFactsOf(course);
  // A file belongs to the party that sent it, until a step passes it on.
  course.files = course.isOutsideOwners ? [] : keptFilesOf(thread);

  const { requests, language } = await sortMail(course, post);
  const redo = redoOf(run);
  const outcomes: Outcome[] = [];
  for (const [index, request] of requests.entries()) {
    const others = requests.filter((other) => other !== request);
    const among = others.length > 0 ? { own: request, others } : undefined;
    const matter = { powers, post, request: index, purpose: request.purpose, among };
    const seed = [run.email, ...(index > 0 ? [index] : [])].join('#');
    const facts = { ...ofCase.facts, email: thread.at(-1), language, purpose: request.purpose };
    const occasion = { facts, limits: ofCase.limits, pinned: redo?.pinned[index], subject: thread[0]?.subject };
    course.hidden = hiddenFrom(course, index);
    outcomes.push(await handleRequest(course, request, matter, { ...occasion, hasVeto: true, language, seed }));
  }
  await finishCorrections(course);

  const { notes, handOvers, needsPerson, answer } = await answerMail(course, { powers, thread, outcomes, language });
  handOvers.forEach((handOver) => noteHandOver(course, handOver));
  if (handOvers.length > 0 || run.resumed)
    course.note<OutcomeData>({ key: `${OUTCOME_KEY}-${run.resumed?.moment ?? 0}`, data: { handOvers } });
  if (handOvers.length > 0) {
    const summary = [...new Set([...handOvers.map(({ reason }) => reason), ...notes])].join('\n\n');
    return { status: 'escalated', summary, urgent: handOvers.some(({ urgent }) => urgent) || undefined };
  }
  const remarks = outcomes.flatMap(({ remark }) => remark ?? []);
  const said = remarks.length > 0 && !answer ? remarks : [answer ?? 'Done, with no reply.'];
  return { status: 'done', summary: [notes.join(' '), ...said].filter(Boolean).join('\n\n'), needsPerson };
}

async function handleRequest(
  course: Course,
  request: SortedRequest,
  matter: Matter,
  occasion: Occasion,
): Promise<Outcome> {
  const prefix = prefixOf(matter.request);
  const key = `${prefix}instructions`;
  const toPerson = (reason: string): Outcome => ({ replies: [], handOver: { key: `${key}/end`, reason } });
  if (!request.purpose) {
    const words = request.words.map((passage) => `"${passage.slice(0, 300)}"`).join(' ');
    return toPerson(`A part of this message was not handled. ${request.reason} ${words}`.trim());
  }

  const page = await loadPage(course, key, cleanPath(request.instructions ?? '')).catch((error: unknown) => {
    if (isRefusal(error)) return error;
    throw error;
  });
  if (!page) return toPerson(dangling(`The purpose '${request.purpose}' points to ${request.instructions}`));
  if (page instanceof Error) return toPerson(page.message);

  const outcome = await follow(page, occasion, pageEffects(course, matter), prefix);
  const isIdle =
    page.steps.length > 0 &&
    !outcome.handOver &&
    outcome.replies.length === 0 &&
    !(await hasWritten(course, matter.request));
  if (!isIdle) return outcome;
  return toPerson(
    [`The steps of ${page.path} ended without a reply, and wrote nothing.`, outcome.remark]
      .filter(Boolean)
      .join('\n\n'),
  );
}

/** A guard against a repeated report must not take a sister request's record for one, nor a first attempt's. */
function hiddenFrom({ journal, run }: Course, request: number): string[] {
  const sisters = journal.all().filter(({ key }) => requestOf(key) < request);
  const made = sisters.flatMap(({ wrote = [] }) => wrote.filter(({ operation }) => operation === 'create'));
  const { kept = [], hidden = [] } = redoOf(run) ?? {};
  const taken = journal.all().flatMap(({ key, wrote = [] }) => (requestOf(key) === request ? wrote : []));
  const earlier = kept.filter(({ path }) => !taken.some((write) => write.path === path));
  return [...made.map(({ path }) => path), ...earlier.map(({ path }) => path), ...hidden];
}
