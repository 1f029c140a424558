import { Context } from '@temporalio/activity';
import type { Logger } from 'pino';
import { hasCode, MeshflowError, messageOf } from '../common/errors.js';
import { replaceDelegate } from '../execution/calls/delegate.js';
import { Courses } from '../execution/courses.js';
import type { Services } from '../execution/services.js';
import { ENDED, type DueEntry, type Next, type RunRef } from '../execution/wire.js';
import { byId } from '../common/mongodb/by-id.js';
import { PERSON_REMOVED, worksForLeaver } from '../runs/leavers.js';
import { isOpen, workflowIdOf, type Ending, type RunRecord } from '../runs/run-record.js';
import * as to from '../runs/transitions.js';
import { apply } from '../runs/transitions.js';
import { asActivity, callingWorkflow, FOREIGN_WORKFLOW } from './wrap.js';

const UNKNOWN_RUN =
  'This database has no such run. Give all servers and workers the same MONGODB_URI and MESHFLOW_DATABASE.';

export interface RunActivities {
  /** Makes the run's next entry, whichever that is: the journal decides, and not the workflow. */
  advanceRun(ref: RunRef, due: DueEntry): Promise<Next>;
  replaceDelegate(ref: RunRef, childId: string): Promise<RunRef | undefined>;
  /** The workflow is stopping. A run ends by what MongoDB says, so an open one gets another. */
  giveUp(ref: RunRef): Promise<void>;
}

export function createRunActivities(services: Services, logger: Logger): RunActivities {
  const { runs, lifecycle, workflows, dispatcher, heldUp, store } = services;
  const courses = new Courses(services);
  const readRun = byId(runs);

  /** The run, if the calling workflow is the one that was last started for it. */
  async function drivenRun({ runId, execution }: RunRef): Promise<RunRecord | undefined> {
    const caller = callingWorkflow();
    if (typeof runId === 'string' && caller?.workflowId === workflowIdOf({ _id: runId, execution })) {
      const run = await readRun(runId);
      if (!run) logger.warn({ runId }, UNKNOWN_RUN);
      if (run?.execution !== execution) return undefined;
      if (await workflows.isOurs(caller, dispatcher.workflowOf(run))) return run;
    }
    logger.warn(FOREIGN_WORKFLOW);
    return undefined;
  }

  async function end(run: RunRecord, ending: Ending): Promise<Next> {
    await lifecycle.finish(run, ending);
    return ENDED;
  }

  async function noteFailure(run: RunRecord, error: unknown, isFinal: boolean): Promise<void> {
    const failure = error instanceof MeshflowError ? error.message : `An unexpected fault: ${messageOf(error)}`;
    const isNoted = await apply(runs, run, to.noteFailure(failure));
    if (isNoted && isFinal) await end(run, { status: 'failed', summary: failure });
  }

  return {
    advanceRun(ref, due) {
      let run: RunRecord | undefined;
      const work = async (signal: AbortSignal): Promise<Next> => {
        const workflow = callingWorkflow()?.runId ?? '';
        const known = courses.runAboutToRead(workflow, due);
        run = known ?? (await drivenRun(ref));
        // A run that was cancelled, erased or handed to a newer workflow does nothing more.
        if (!run || !isOpen(run)) return ENDED;
        if (!known && (await worksForLeaver(store, run))) return end(run, PERSON_REMOVED);

        const wasHindered = !known && (run.failure ?? run.heldUp) !== undefined;
        const isRepeat = Context.current().info.attempt > 1;
        const isFirst = !run.beganAt && run.execution === 1 && !isRepeat;
        try {
          const next = await courses.advanceRun(workflow, run, { due, signal, isFirst, isRepeat });
          if (wasHindered) await heldUp.goesOn(run);
          return next;
        } catch (error) {
          if (hasCode(error, 'not_found')) return end(run, { status: 'escalated', summary: error.message });
          throw error;
        }
      };
      return asActivity(
        logger.child({ runId: ref.runId }),
        work,
        async (error, isFinal) => run && noteFailure(run, error, isFinal),
      );
    },

    replaceDelegate: (ref, childId) =>
      asActivity(logger.child({ runId: ref.runId }), async () => {
        const run = await drivenRun(ref);
        return run && isOpen(run) ? replaceDelegate(services, run, childId) : undefined;
      }),

    giveUp: (ref) =>
      asActivity(logger.child({ runId: ref.runId }), async () => {
        const run = await drivenRun(ref);
        if (run) await (isOpen(run) ? dispatcher.replaceWorkflow(run) : lifecycle.recount(run));
      }),
  };
}
