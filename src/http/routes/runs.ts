import { z } from 'zod';
import { timeZoneSchema } from '../../common/working-time.js';
import type { Caller } from '../../mesh/caller.js';
import { cleanPath } from '../../mesh/paths.js';
import {
  REVIEW_STATES,
  RUN_STATUSES,
  runSchema,
  SPOT_CHECK_STATES,
  stepSchema,
  type Run,
} from '../../runs/run-schema.js';
import { streamEvents } from '../event-stream.js';
import { IDEMPOTENCY_HEADER } from '../idempotency.js';
import { defineRoute, pageOf, pageQuery, type Route } from '../route.js';
import type { Services } from '../services.js';
import { afterWait, waitQuery } from '../wait.js';

const path = z.string().transform(cleanPath);

const taskSchema = z.strictObject({
  task: z.string().trim().min(1, 'say what the agent should do').describe('May begin with `/skill`'),
  agentName: z.string().optional().describe('An id or a full path. By default, the first agent of the context'),
  contextPath: path
    .optional()
    .describe('The node that the task is about; empty for none. In a thread, by default that of the message before'),
  private: z.boolean().optional().describe('Hides the run from the readers of its context, as in a chat'),
  threadPath: path.optional().describe('Continues this thread'),
  modelId: z.string().optional().describe("Beats the agent's tier"),
});

const filterSchema = pageQuery.extend({
  status: z.enum(RUN_STATUSES).optional(),
  read: path.optional().describe('Runs that read this node'),
  version: z.coerce.number().int().min(1).optional().describe('With `read`: runs that read this version'),
  wrote: path.optional().describe('Runs that wrote this node'),
  thread: path.optional(),
  parent: z.string().optional().describe('Runs that this run delegated to or started'),
  needsPerson: z.stringbool().optional().describe('Waiting, held up, or escalated or failed and not yet handled'),
  review: z.enum(REVIEW_STATES).optional().describe('`open` lists the runs that await a review'),
  pinned: z.stringbool().optional().describe('The examples that retention spares'),
  spotCheck: z.enum(SPOT_CHECK_STATES).optional().describe('`open` lists the sent mail that awaits a check'),
  assignee: z.string().optional().describe("A user's id or a group's path; `me`, with your groups; or `none`"),
  q: z.string().max(500).optional().describe('Words of the sender, the subject, the mail or the notes'),
  urgent: z.stringbool().optional(),
  urgentFirst: z.stringbool().optional(),
  oldestFirst: z.stringbool().optional(),
  setAside: z.stringbool().optional().describe("Machines' answers, and bulk mail with no purpose"),
});

const actionSchema = z.object({
  note: z.string().max(4000).optional().describe('Kept with a decision or with `handled`'),
  step: z.string().optional().describe('For a decision: the `pending.step` that it is about'),
});

const daySchema = z.object({
  day: z.iso.date().describe('In the time zone that was asked for'),
  runs: z.int(),
  withoutPerson: z.int(),
  meanSeconds: z.number(),
  costUsd: z.number(),
});

type Act = (services: Services, caller: Caller, id: string, body: z.infer<typeof actionSchema>) => Promise<Run>;

function action(name: string, id: string, summary: string, act: Act): Route {
  return defineRoute({
    id,
    method: 'post',
    path: `/api/runs/{id}/${name}` as '/api/runs/{id}',
    summary,
    query: waitQuery,
    body: actionSchema,
    response: runSchema,
    handle: async (call, services) =>
      afterWait(await act(services, call.caller, call.params.id, call.body), call, services.runs),
  });
}

export const RUN_ROUTES = [
  defineRoute({
    id: 'startRun',
    method: 'post',
    path: '/api/runs',
    summary: 'Gives an agent a task',
    query: waitQuery,
    headers: IDEMPOTENCY_HEADER,
    body: taskSchema,
    response: runSchema,
    async handle(call, { runs }) {
      const run = await runs.start(call.caller, { ...call.body, idempotencyKey: call.idempotencyKey });
      return afterWait(run, call, runs);
    },
  }),
  defineRoute({
    id: 'listRuns',
    method: 'get',
    path: '/api/runs',
    summary: 'Runs, newest first',
    query: filterSchema,
    response: pageOf(runSchema),
    handle: ({ caller, query }, { runs }) => runs.list(caller, query),
  }),
  defineRoute({
    id: 'getRun',
    method: 'get',
    path: '/api/runs/{id}',
    summary: 'One run',
    query: waitQuery,
    response: runSchema,
    handle: async (call, { runs }) => afterWait(await runs.get(call.caller, call.params.id), call, runs),
  }),
  defineRoute({
    id: 'listSteps',
    method: 'get',
    path: '/api/runs/{id}/steps',
    summary: "A run's steps in full, in order",
    response: z.object({ items: z.array(stepSchema) }),
    handle: async ({ caller, params }, { runs }) => ({ items: await runs.steps(caller, params.id) }),
  }),
  defineRoute({
    id: 'followRun',
    method: 'get',
    path: '/api/runs/{id}/events',
    summary: 'Server-sent `run`, `step` and `text` events: everything so far, then what follows until the run ends',
    response: 'text/event-stream',
    async handle(call, { runs, tokens }) {
      // Once the stream has begun, it is too late for a 404.
      await runs.get(call.caller, call.params.id);
      await streamEvents(call, tokens, (signal) => runs.events(call.caller, call.params.id, signal));
    },
  }),
  action('approve', 'approveRun', 'Lets the waiting call go ahead', ({ reviews }, caller, id, body) =>
    reviews.decide(caller, id, { ...body, approved: true }),
  ),
  action('reject', 'rejectRun', 'Refuses the waiting call', ({ reviews }, caller, id, body) =>
    reviews.decide(caller, id, { ...body, approved: false }),
  ),
  action('cancel', 'cancelRun', 'Stops a run and those it delegated to', ({ runs }, caller, id) =>
    runs.cancel(caller, id),
  ),
  action('retry', 'retryRun', 'Takes a failed run up again, or handles set-aside mail anyway', ({ runs }, caller, id) =>
    runs.retry(caller, id),
  ),
  action('handled', 'markRunHandled', 'Records that a person has dealt with a run', ({ runs }, caller, id, { note }) =>
    runs.markHandled(caller, id, note),
  ),
  defineRoute({
    id: 'getStatistics',
    method: 'get',
    path: '/api/statistics',
    summary: 'Volume, time and cost of runs, per day',
    query: z.object({
      days: z.coerce.number().int().min(1).max(366).default(30),
      timeZone: timeZoneSchema.default('UTC'),
    }),
    response: z.object({ items: z.array(daySchema) }),
    handle: async ({ caller, query }, { runs }) => ({ items: await runs.days(caller, query.days, query.timeZone) }),
  }),
];
