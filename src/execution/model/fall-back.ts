import { isRefusal, MeshflowError } from '../../common/errors.js';
import type { Model } from '../../providers/model.js';
import { isModelOutage } from '../../providers/service-error.js';
import type { Course } from '../course.js';

/** A model with a fallback counts as down if it takes longer than this to begin its answer. */
const PATIENCE_MS = 120_000;

/** Asks the first model that is not down. What a model refuses is never taken to the next. */
export async function askWithFallbacks<Answer>(
  course: Course,
  [model, next, ...rest]: [Model, ...Model[]],
  ask: (model: Model, patienceMs?: number) => Promise<Answer>,
): Promise<Answer> {
  if (!next) return ask(model);
  const { throttle } = course.services;
  if (!(await throttle.isDown(model.name))) {
    try {
      return await ask(model, PATIENCE_MS);
    } catch (error) {
      if (!isModelOutage(error)) throw error;
      await throttle.noteOutage(model.name, error.retryAfterMs);
    }
  }
  return askWithFallbacks(course, [next, ...rest], ask).catch((error: unknown) => {
    if (!isRefusal(error)) throw error;
    // With no fallback the run would wait, and one that is set up wrongly must not make it fail.
    const message = `${model.name} is down, and its fallback cannot serve. ${error.message}`;
    throw new MeshflowError('unavailable', message, { cause: error });
  });
}
