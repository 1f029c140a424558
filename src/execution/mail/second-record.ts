// A mail that corrects or adds to a request looks like a new one, and a page that only creates would file it twice.
import { SYSTEM } from '../../mesh/caller.js';
import { idOf } from '../../mesh/paths.js';
import { earlierRuns } from '../../runs/earlier-runs.js';
import type { Course } from '../course.js';
import { requireReview } from '../under-review.js';

const MAX_RECORDS = 50;

/** A person looks at a new record if an earlier mail of its thread has made one of the same type. */
export async function reviewSecondRecord(course: Course, nodeType: string): Promise<void> {
  const { run, services, world } = course;
  if (!world.isReviewed || run.kind !== 'mail' || !run.thread || idOf(run.thread) === run._id) return;
  const earlier = await earlierRuns(services.runs, run);
  const made = earlier.flatMap(({ wrote }) => wrote.filter(({ version }) => version === 1)).slice(0, MAX_RECORDS);
  const mesh = services.store.as(SYSTEM, { isBrief: true });
  const type = await mesh.type(nodeType);
  for (const { path } of made) {
    const record = await mesh.get(path);
    if (!record || (await mesh.type(record.nodeType))?.path !== type?.path) continue;
    return requireReview(course, `This conversation has led to ${path} already. Check that the mail asks for another.`);
  }
}
