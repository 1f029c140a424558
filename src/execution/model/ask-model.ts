import type { Models, Turn, TurnRequest, Unusable } from '../../providers/model.js';
import { entryId, type Entry } from '../../runs/entry-log.js';
import type { Course, Performed } from '../course.js';
import { askWithFallbacks } from './fall-back.js';
import { pay } from './pay.js';

export interface ModelAsk<Data> {
  key: string;
  label: string;
  models: Models;
  /** By which a rehearsal, or the run after a correction, knows that it would ask the same. */
  fingerprint(): string;
  request(): Promise<TurnRequest> | TurnRequest;
  /** A lower ceiling than the engine's own, so that less of the budget is held. */
  outputTokens?: number;
  /** Shows the answer while it is written. */
  isLive?: boolean;
  toEntry(answer: Turn | Unusable, request: TurnRequest): Promise<Performed<Data>> | Performed<Data>;
  /** Makes a recorded entry this run's own. */
  reuse?(recorded: Entry<Data>): Promise<Performed<Data>> | Performed<Data>;
  /** Reusing it opens files. */
  isSlowToReuse?: boolean;
}

/** Asks a model within the run's budgets and stores the answer, so that it is never paid for again. */
export async function askModel<Data extends object>(course: Course, asked: ModelAsk<Data>): Promise<Entry<Data>> {
  const { key, label } = asked;
  const { services, journal, world } = course;
  // A model that is being rehearsed is measured by its own answers.
  const asksAnew = journal.has(key) || world.recording.isEmpty || course.run.rehearsal?.model;
  const recorded = asksAnew ? undefined : world.recording.answerTo<Data>(asked.fingerprint());
  let isPaidNow = false;

  const entry = await course.enter<Data>(
    key,
    { label, pace: recorded && !asked.isSlowToReuse ? 'quick' : 'slow' },
    async () => {
      if (recorded) {
        const { shown, data, filesRead, model } = recorded;
        return { shown, data, filesRead, model, ...(await asked.reuse?.(recorded)) };
      }
      const request = await asked.request();
      const answer = await askWithFallbacks(course, asked.models.chainFor(request), (model, patienceMs) =>
        pay(course, { ...asked, model, request, patienceMs }),
      );
      const made = await asked.toEntry(answer, request);
      isPaidNow = true;
      return {
        ...made,
        data: { ...made.data, fingerprint: asked.fingerprint() },
        usage: answer.usage,
        model: answer.engine,
      };
    },
  );

  // An attempt that stored the answer may have died before it settled, and then has stored nothing after it.
  if (isPaidNow || (entry.usage && entry.seq === journal.size - 1)) {
    const purses = await services.dailyBudgets.pursesOf(course.run);
    await services.ledger.settle(purses, entryId(course.run, key), entry.usage);
  }
  return entry;
}
