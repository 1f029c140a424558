import { isRefusal } from '../../common/errors.js';
import { cleanPath } from '../../mesh/paths.js';
import { follow } from '../../rules/index.js';
import type { Ending } from '../../runs/run-record.js';
import { redoOf } from '../../runs/redo.js';
import { OUTCOME_KEY, type OutcomeData } from '../../runs/entry-data.js';
import * as to from '../../runs/transitions.js';
import type { Powers } from '../begin.js';
import type { Course } from '../course.js';
import { noteHandOver } from '../ending.js';
import { postOfText } from '../handle-task.js';
import { finishCorrections, reasonsOfRedo } from '../mail/redo.js';
import { pageEffects } from '../page-effects.js';
import { dangling, loadPage } from '../pages.js';
import { mailboxsReasons } from '../under-review.js';
import { caseFactsOf } from './case-facts.js';

/** Runs the page of a deadline or a trigger. */
export async function handleEvent(course: Course, powers: Powers): Promise<Ending> {
  const { run } = course;
  const { page: path = '', purposes = [] } = run.cause ?? {};
  if (!run.purposes)
    await course.change(to.sort(purposes, [...(await mailboxsReasons(course, purposes)), ...reasonsOfRedo(run)]));
  const redo = redoOf(run);
  course.hidden = [...(redo?.kept.map((record) => record.path) ?? []), ...(redo?.hidden ?? [])];
  const { facts, limits } = await caseFactsOf(course);
  const page = await loadPage(course, 'instructions', cleanPath(path)).catch((error: unknown) => {
    if (isRefusal(error)) return error;
    throw error;
  });
  if (!page || page instanceof Error)
    return { status: 'escalated', summary: page?.message ?? dangling(`It is to run '${path}'`) };

  const post = postOfText(run, facts.payload === undefined ? '' : JSON.stringify(facts.payload, null, 1));
  const occasion = { facts, limits, pinned: redo?.pinned[0], hasVeto: false, seed: (run.original ?? run)._id };
  const { replies, handOver, remark } = await follow(page, occasion, pageEffects(course, { powers, post, request: 0 }));
  await finishCorrections(course);
  if (handOver) noteHandOver(course, handOver);
  course.note<OutcomeData>({
    key: `${OUTCOME_KEY}-${run.resumed?.moment ?? 0}`,
    data: { handOvers: handOver ? [handOver] : [] },
  });
  if (handOver) return { status: 'escalated', summary: handOver.reason, urgent: handOver.urgent };
  return {
    status: 'done',
    summary: replies.map(({ text }) => text).join('\n\n') || (remark ?? `Followed the steps of ${page.path}.`),
  };
}
