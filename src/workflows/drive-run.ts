import {
  CancellationScope,
  ChildWorkflowCancellationType,
  ChildWorkflowFailure,
  condition,
  ContinueAsNew,
  continueAsNew,
  defineSignal,
  executeChild,
  isCancellation,
  ParentClosePolicy,
  setHandler,
  sleep,
  TemporalFailure,
  workflowInfo,
} from '@temporalio/workflow';
import type { DueEntry, RunInput, RunRef } from '../execution/wire.js';
import { quick, slow } from './activities.js';

/** About half a megabyte of history. */
const MAX_HISTORY_EVENTS = 2_000;
const MAX_RESTART_PAUSE_SECONDS = 60;

/** It carries nothing: the decision itself is stored with the run. */
const wake = defineSignal('wake');

/** Has a run make its entries until it has ended. Each entry is one activity, and names the next. */
export async function driveRun({ due, ...run }: RunInput, firstLabel: string): Promise<void> {
  try {
    await untilEnded(run, due ?? { label: firstLabel, isSlow: false, done: 0 });
  } catch (error) {
    if (error instanceof ContinueAsNew || !(error instanceof TemporalFailure)) throw error;
    // Whether the run has ended too, MongoDB says.
    const status = isCancellation(error) ? 'cancelled' : 'failed';
    await CancellationScope.nonCancellable(() => quick(`End as ${status}`).giveUp(run));
    throw error;
  }
}

async function untilEnded(run: RunRef, due: DueEntry): Promise<void> {
  for (;;) {
    const { historyLength, continueAsNewSuggested } = workflowInfo();
    if (historyLength > MAX_HISTORY_EVENTS || continueAsNewSuggested) {
      await continueAsNew<(input: RunInput) => Promise<void>>({ ...run, due });
    }
    let isWoken = false;
    setHandler(wake, () => void (isWoken = true));
    const outcome = await (due.isSlow ? slow : quick)(due.label).advanceRun(run, due);

    if (outcome.next === 'ended') return;
    if (outcome.next === 'step') due = outcome.due;
    else {
      // A run that waits for a person holds no worker.
      if (outcome.next === 'wait') await condition(() => isWoken);
      else await Promise.all(outcome.delegates.map((child) => delegate(run, child)));
      due = { ...due, done: outcome.done };
    }
  }
}

async function delegate(run: RunRef, child: RunRef): Promise<void> {
  try {
    await executeChild('processTask', {
      workflowId: child.execution === 1 ? child.runId : `${child.runId}-${child.execution}`,
      args: [child],
      staticSummary: 'A delegated task',
      cancellationType: ChildWorkflowCancellationType.WAIT_CANCELLATION_COMPLETED,
      parentClosePolicy: ParentClosePolicy.REQUEST_CANCEL,
    });
  } catch (error) {
    // How the delegate ended is in its record, and becomes the call's result.
    if (!(error instanceof ChildWorkflowFailure) && isCancellation(error)) throw error;
  }
  const successor = await quick('Look at the delegate').replaceDelegate(run, child.runId);
  if (!successor) return;
  // Its workflow ended before it did, so another takes over.
  await sleep(Math.min(successor.execution - 1, MAX_RESTART_PAUSE_SECONDS) * 1000);
  await delegate(run, successor);
}
