import type { Logger } from 'pino';
import { hasCode, MeshflowError, messageOf } from '../common/errors.js';
import { collectAnswer, endAtCall, sendReply } from '../execution/after-call.js';
import { detectPurpose } from '../execution/detect-purpose.js';
import { loadInstructions } from '../execution/load-instructions.js';
import { makeCall } from '../execution/make-call.js';
import { prepare } from '../execution/prepare.js';
import { NotOnRecord } from '../execution/recording.js';
import type { Services } from '../execution/services.js';
import { end } from '../execution/session.js';
import { takeTurn } from '../execution/take-turn.js';
import { ENDED, GO_ON } from '../execution/wire.js';
import type { CallOutcome, CallRef, Ended, Progress, RunRef, TurnOutcome, TurnRef } from '../execution/wire.js';
import { byId } from '../mesh/storage/by-id.js';
import { isOpen, type RunRecord } from '../runs/record.js';
import { asActivity } from './wrap.js';

const UNKNOWN_RUN =
  'This database has no such run. Give all servers and workers the same MONGODB_URI and MESHFLOW_DATABASE.';

export interface RunActivities {
  prepare(ref: RunRef): Promise<Progress>;
  detectPurpose(ref: RunRef): Promise<Progress>;
  loadInstructions(ref: RunRef): Promise<Progress>;
  takeTurn(ref: TurnRef): Promise<TurnOutcome>;
  /** These two do the same without paying a model, and give undefined where that cannot be done. */
  replayPurpose(ref: RunRef): Promise<Progress | undefined>;
  replayTurn(ref: TurnRef): Promise<TurnOutcome | undefined>;
  makeCall(ref: CallRef): Promise<CallOutcome>;
  sendReply(ref: CallRef): Promise<CallOutcome>;
  collectAnswer(ref: CallRef, childId: string): Promise<CallOutcome>;
  endAtCall(ref: CallRef): Promise<Progress>;
  giveUp(ref: RunRef, status: 'failed' | 'cancelled'): Promise<void>;
}

export function createRunActivities(services: Services, logger: Logger): RunActivities {
  const { runs, lifecycle } = services;
  const replaying = { ...services, replaysOnly: true };
  const readRun = byId(runs);
  const current = ({ runId, execution }: RunRef): { _id: string; execution: number } => ({ _id: runId, execution });

  /** A run that was cancelled, erased or handed to a newer workflow does nothing more. */
  function onRun<Result>(
    ref: RunRef,
    work: (run: RunRecord, signal: AbortSignal) => Promise<Result>,
  ): Promise<Result | Ended> {
    return asActivity(
      logger.child({ runId: ref.runId }),
      async (signal) => {
        const run = await readRun(ref.runId);
        if (!run) logger.warn({ runId: ref.runId }, UNKNOWN_RUN);
        if (run?.execution !== ref.execution || !isOpen(run)) return ENDED;
        if (run.failure) await runs.updateOne(current(ref), { $unset: { failure: true } });
        return work(run, signal).catch((error: unknown) => {
          if (!hasCode(error, 'not_found')) throw error;
          return end(services, run, { status: 'escalated', summary: error.message });
        });
      },
      (error) => runs.updateOne(current(ref), { $set: { failure: explanationOf(error) } }),
    );
  }

  return {
    prepare: (ref) => onRun(ref, (run) => prepare(services, run).then(() => GO_ON)),
    detectPurpose: (ref) => onRun(ref, (run, signal) => detectPurpose(services, run, signal)),
    loadInstructions: (ref) => onRun(ref, (run) => loadInstructions(services, run)),
    takeTurn: (ref) => onRun(ref, (run, signal) => takeTurn(services, run, ref.turn, signal)),
    replayPurpose: (ref) => onRun(ref, (run) => detectPurpose(replaying, run).catch(unlessNotOnRecord)),
    replayTurn: (ref) => onRun(ref, (run) => takeTurn(replaying, run, ref.turn).catch(unlessNotOnRecord)),
    makeCall: (ref) => onRun(ref, (run, signal) => makeCall(services, run, ref, signal)),
    sendReply: (ref) => onRun(ref, (run) => sendReply(services, run, ref)),
    collectAnswer: (ref, childId) => onRun(ref, (run) => collectAnswer(services, run, ref, childId)),
    endAtCall: (ref) => onRun(ref, (run) => endAtCall(services, run, ref)),
    giveUp: (ref, status) =>
      asActivity(logger.child({ runId: ref.runId }), async () => {
        const run = await runs.findOne(current(ref));
        const summary = status === 'failed' ? (run?.failure ?? 'Its workflow failed. Retry the run.') : 'Cancelled.';
        if (run) await lifecycle.finish(run, { status, summary });
      }),
  };
}

function unlessNotOnRecord(error: unknown): undefined {
  if (error instanceof NotOnRecord) return undefined;
  throw error;
}

function explanationOf(error: unknown): string {
  return error instanceof MeshflowError ? error.message : `An unexpected fault: ${messageOf(error)}`;
}
