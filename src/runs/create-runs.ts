import type { Client } from '@temporalio/client';
import type { Db } from 'mongodb';
import type { Logger } from 'pino';
import { ADMIN, type Caller } from '../mesh/caller.js';
import type { MeshStore } from '../mesh/mesh.js';
import type { Providers } from '../providers/providers.js';
import { Dispatcher } from './dispatcher.js';
import { followRename } from './follow-rename.js';
import { HeldUpRuns } from './held-up.js';
import { Jobs } from './jobs.js';
import { Ledger } from './ledger.js';
import { Lifecycle } from './lifecycle.js';
import { Prompts } from './prompts.js';
import { RunQueries } from './run-queries.js';
import { openRunCollection, type RunCollection, type RunRecord } from './run-record.js';
import type { Run } from './run-schema.js';
import type { FetchAgain, Runs } from './run-service.js';
import { Starter } from './starter.js';
import { Statistics } from './statistics.js';
import { Steering } from './steering.js';
import { EntryLog } from './entry-log.js';
import { Threads } from './threads.js';
import { Viewer } from './visibility.js';
import { Waiters } from './waiters.js';
import { checkTemporal, Workflows } from './workflows.js';

export interface RunOptions {
  db: Db;
  store: MeshStore;
  temporal: Client;
  taskQueue: string;
  /** The Temporal UI's page of workflows. */
  workflowsUrl?: string;
  providers: Providers;
  heldUpMinutes: number;
  restoredAt?: Date;
  logger: Logger;
}

/** The insides of the run record, for the code that carries runs out. Entry points get `Runs`. */
export interface RunParts {
  runs: RunCollection;
  entries: EntryLog;
  ledger: Ledger;
  prompts: Prompts;
  jobs: Jobs;
  threads: Threads;
  workflows: Workflows;
  dispatcher: Dispatcher;
  heldUp: HeldUpRuns;
  lifecycle: Lifecycle;
  starter: Starter;
  providers: Providers;
  queries: RunQueries;
  steering: Steering;
  statistics: Statistics;
  restoredAt?: Date;
  viewerFor(caller: Caller): Viewer;
}

export async function openRunParts(options: RunOptions): Promise<RunParts> {
  const { db, store, providers, temporal, taskQueue, logger } = options;
  const [runs, entries] = await Promise.all([openRunCollection(db), EntryLog.open(db)]);
  const threads = new Threads(store);
  const workflows = await Workflows.open(db, temporal, taskQueue, logger);
  const jobs = await Jobs.open(db, workflows);
  const dispatcher = new Dispatcher(runs, workflows, (jobId) => jobs.workflowOf(jobId));
  const waiters = new Waiters(runs);
  const lifecycle = new Lifecycle(runs, entries, threads, dispatcher, waiters);
  return {
    ...{ runs, entries, threads, workflows, jobs, dispatcher, lifecycle, providers },
    restoredAt: options.restoredAt,
    ledger: await Ledger.open(db),
    statistics: new Statistics(db, runs),
    prompts: new Prompts(db),
    heldUp: new HeldUpRuns({
      ...{ runs, entries, store, logger },
      minutes: options.heldUpMinutes,
      checkTemporal: () => checkTemporal(temporal, taskQueue),
    }),
    starter: new Starter({ runs, entries, store, threads, dispatcher, providers }),
    queries: new RunQueries(runs, entries, store, waiters),
    steering: new Steering({ runs, entries, store, lifecycle, dispatcher }),
    viewerFor: (caller) => new Viewer(caller, store, options.workflowsUrl),
  };
}

export function createRuns(parts: RunParts, fetchAgain: FetchAgain): Runs {
  const { runs, starter, queries, steering } = parts;

  async function get(caller: Caller, id: string): Promise<Run> {
    const viewer = parts.viewerFor(caller);
    return viewer.run(await queries.record(viewer, id));
  }

  async function steer(
    caller: Caller,
    id: string,
    act: (viewer: Viewer, run: RunRecord) => Promise<void>,
  ): Promise<Run> {
    const viewer = parts.viewerFor(caller);
    await act(viewer, await queries.record(viewer, id));
    return get(caller, id);
  }

  return {
    get,
    start: async (caller, request) => parts.viewerFor(caller).run(await starter.startTask(caller, request)),
    startMail: async (request) => parts.viewerFor(ADMIN).run(await starter.startMail(request)),
    wait: (caller, id, seconds, signal) => queries.wait(parts.viewerFor(caller), id, seconds, signal),
    list: (caller, filter = {}) => queries.list(parts.viewerFor(caller), filter),
    steps: (caller, id) => queries.stepsOf(parts.viewerFor(caller), id),
    events: (caller, id, signal) => queries.events(parts.viewerFor(caller), id, signal),
    days: (caller, count, timeZone = 'UTC') => parts.statistics.days(parts.viewerFor(caller), count, timeZone),
    countNeedingPerson: () => runs.countDocuments({ needsPerson: true }),
    countOpen: async () => ({
      running: await runs.countDocuments({ status: 'running' }),
      waiting: await runs.countDocuments({ status: 'waiting' }),
    }),
    cancel: (caller, id) => steer(caller, id, (viewer, run) => steering.cancel(viewer, run)),
    retry: (caller, id) =>
      steer(caller, id, (viewer, run) =>
        run.whereabouts ? steering.refetch(viewer, run, fetchAgain) : steering.retry(viewer, run),
      ),
    markHandled: (caller, id, note) => steer(caller, id, (viewer, run) => steering.markHandled(viewer, run, note)),
    followRename: (rename) => followRename(parts.runs, rename),
  };
}
