import { cleanPath } from '../../mesh/paths.js';
import {
  recallRequestSchema,
  recallSchema,
  rehearsalRequestSchema,
  rehearsalSchema,
  whySchema,
} from '../../hindsight/reports.js';
import { runSchema } from '../../runs/run-schema.js';
import { JSON_BODY, MEGABYTE } from '../body.js';
import { IDEMPOTENCY_HEADER } from '../idempotency.js';
import { defineRoute } from '../route.js';
import { waitQuery } from '../wait.js';

export const HINDSIGHT_ROUTES = [
  defineRoute({
    id: 'why',
    method: 'get',
    path: '/api/why/{*path}',
    summary: 'Which mail and run wrote a node, under which rules, approved by whom',
    response: whySchema,
    handle: ({ caller, params }, { hindsight }) => hindsight.why(caller, cleanPath(params.path)),
  }),
  defineRoute({
    id: 'startRehearsal',
    method: 'post',
    path: '/api/rehearsals',
    summary: 'Runs past work again under draft edits or on another model, and reports what would differ',
    query: waitQuery,
    headers: IDEMPOTENCY_HEADER,
    body: rehearsalRequestSchema,
    bodyLimit: { ...JSON_BODY, maxBytes: 48 * MEGABYTE, noun: 'A rehearsal, with its files in base64,' },
    response: rehearsalSchema,
    async handle({ caller, body, query, signal, idempotencyKey }, { hindsight: { rehearsals } }) {
      const started = await rehearsals.start(caller, body, idempotencyKey);
      return started.status === 'running'
        ? rehearsals.get(caller, started.id, { seconds: query.wait, signal })
        : started;
    },
  }),
  defineRoute({
    id: 'getRehearsal',
    method: 'get',
    path: '/api/rehearsals/{id}',
    summary: 'The report of a rehearsal, as far as it has got',
    query: waitQuery,
    response: rehearsalSchema,
    handle: ({ caller, params, query, signal }, { hindsight }) =>
      hindsight.rehearsals.get(caller, params.id, { seconds: query.wait, signal }),
  }),
  defineRoute({
    id: 'undoRun',
    method: 'post',
    path: '/api/runs/{id}/undo',
    summary: 'Reverts what a run and those it started wrote; `undone` has the report once it is finished',
    query: waitQuery,
    response: runSchema,
    handle: ({ caller, params, query, signal }, { hindsight }) =>
      hindsight.recalls.undo(caller, params.id, { seconds: query.wait, signal }),
  }),
  defineRoute({
    id: 'startRecall',
    method: 'post',
    path: '/api/recalls',
    summary: 'Previews or, with `confirm`, undoes all runs that read one version of a rule',
    query: waitQuery,
    headers: IDEMPOTENCY_HEADER,
    body: recallRequestSchema,
    response: recallSchema,
    async handle({ caller, body, query, signal, idempotencyKey }, { hindsight: { recalls } }) {
      const started = await recalls.start(caller, body, idempotencyKey);
      return started.id ? recalls.get(caller, started.id, { seconds: query.wait, signal }) : started;
    },
  }),
  defineRoute({
    id: 'getRecall',
    method: 'get',
    path: '/api/recalls/{id}',
    summary: 'The report of a recall, as far as it has got',
    query: waitQuery,
    response: recallSchema,
    handle: ({ caller, params, query, signal }, { hindsight }) =>
      hindsight.recalls.get(caller, params.id, { seconds: query.wait, signal }),
  }),
];
