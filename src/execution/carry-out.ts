import { type Ending, hasMandate } from '../runs/run-record.js';
import { begin } from './begin.js';
import { handleEvent } from './cases/handle-event.js';
import { Stop, type Course } from './course.js';
import { saveAll } from './ending.js';
import { handleTask } from './handle-task.js';
import { handleMail } from './mail/handle-mail.js';
import { noteVerdict } from './mail/redo.js';

/** A run from its start to its end. */
export async function carryOut(course: Course): Promise<void> {
  const ending = await endingOf(course).catch((error: unknown) => {
    if (error instanceof Stop) return error.ending;
    throw error;
  });
  if (ending) {
    await saveAll(course);
    await course.services.lifecycle.finish(course.run, ending, { tally: course.journal.tally() });
  }
  await course.services.cases.goOnAfter(course.run);
}

/** Nothing if the run now waits for its review. */
async function endingOf(course: Course): Promise<Ending | undefined> {
  const agent = await begin(course);
  const { run, world } = course;
  if (!hasMandate(run)) return handleTask(course, agent);
  if (run.concluded && run.review !== 'refused') return world.conclude(course, agent, run.concluded);
  noteVerdict(course);
  return world.conclude(course, agent, await (run.kind === 'mail' ? handleMail : handleEvent)(course, agent));
}
