import { isOpen, OPEN, type RunRecord } from '../../runs/run-record.js';
import type { CallData } from '../../runs/entry-data.js';
import * as to from '../../runs/transitions.js';
import { Stop, type Course, type Performed, type Plan } from '../course.js';
import type { Services } from '../services.js';
import type { RunRef } from '../wire.js';
import { standingOf } from './doubt.js';
import type { CallEntry } from './make-call.js';

/** Stores the delegate's run. What it gives has the workflow run all the delegates that are open, and takes the answer. */
export async function delegate(
  course: Course,
  key: string,
  plan: Plan,
  ask: () => Promise<Performed<CallData>>,
): Promise<() => Promise<CallEntry>> {
  const collecting = { label: "Take the delegate's answer", pace: 'quick' } as const;
  const asked = course.journal.has(key)
    ? undefined
    : await course.enter<Performed<CallData>>(`${key}/asked`, plan, async () => {
        const { acts, ...call } = await ask();
        return { data: call, acts };
      });

  return async () => {
    const entry = await course.enter<CallData>(key, collecting, () =>
      collect(course, asked?.data as Performed<CallData>),
    );
    const isLatest = entry.seq === course.journal.size - 1;
    const refusal = isLatest ? await stopIfNotVouchedFor(course.services, course.run) : undefined;
    if (refusal === undefined) return entry;
    throw new Stop({ status: 'escalated', summary: refusal });
  };
}

/** A person who would not vouch for the sender to one delegate has stopped all the work for this mail. Gives why. */
async function stopIfNotVouchedFor(services: Services, run: RunRecord): Promise<string | undefined> {
  const { refusal } = await standingOf(services, run);
  if (refusal !== undefined) await services.steering.stopStarted(run, refusal);
  return refusal;
}

async function collect(course: Course, call: Performed<CallData>): Promise<Performed<CallData>> {
  const { services, run, journal } = course;
  const { shown } = call;
  const child = shown?.childRun && (await services.runs.findOne({ _id: shown.childRun }));
  // A delegate that an earlier pass had has given its answer.
  if (!child || shown.text) return call;
  if (isOpen(child)) {
    const open = services.runs.find({
      ancestors: run._id,
      parent: run._id,
      delegationDepth: child.delegationDepth,
      ...OPEN,
    });
    const delegates = (await open.toArray()).map(({ _id, execution }) => ({ runId: _id, execution }));
    return course.leaveFor({ next: 'delegates', delegates, done: journal.size });
  }

  // The run must see the pages that its delegate has just written for it.
  if (child.wrote.length && !run.caller.confinement) await course.change(to.seeRulesAsOf(services.store.now()));
  if (!run.caller.confinement) course.metMail ??= await services.entries.mailReadBy([child._id]);
  const { status, summary = '' } = child;
  const answer =
    status === 'done'
      ? { text: summary }
      : { text: `Error: the delegate's run ended as ${status}. ${summary}`, isError: true };
  return { ...call, shown: { ...shown, ...answer }, read: child.read.map(({ path, version }) => ({ path, version })) };
}

/** For a delegate whose workflow has stopped: the one to start in its place, if its run is still open. */
export async function replaceDelegate(
  services: Services,
  run: RunRecord,
  childId: string,
): Promise<RunRef | undefined> {
  // The run does nothing until all its delegates have ended, and another may be waiting for the same person.
  await stopIfNotVouchedFor(services, run);
  const own = { _id: { $eq: childId }, parent: run._id, delegationDepth: run.delegationDepth + 1, ...OPEN };
  const child = await services.runs.findOneAndUpdate(own, { $inc: { execution: 1 } }, { returnDocument: 'after' });
  return child ? { runId: child._id, execution: child.execution } : undefined;
}
