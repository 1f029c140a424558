import { z } from 'zod';
import { cardSchema, verdictSchema } from '../../review/card.js';
import { runSchema } from '../../runs/run-schema.js';
import { defineRoute } from '../route.js';
import { afterWait, waitQuery } from '../wait.js';

export const REVIEW_ROUTES = [
  defineRoute({
    id: 'getReviewCard',
    method: 'get',
    path: '/api/runs/{id}/review',
    summary: "What a reviewer sees of a mail's run: each value beside its words, the reply, and what happens next",
    response: cardSchema,
    handle: ({ caller, params }, { reviews }) => reviews.card(caller, params.id),
  }),

  defineRoute({
    id: 'reviewRun',
    method: 'post',
    path: '/api/runs/{id}/review',
    summary: 'Confirms, corrects or refuses all that a run did',
    query: waitQuery,
    body: verdictSchema,
    response: runSchema,
    handle: async (call, { reviews, runs }) =>
      afterWait(await reviews.give(call.caller, call.params.id, call.body), call, runs),
  }),

  defineRoute({
    id: 'pinRun',
    method: 'post',
    path: '/api/runs/{id}/pin',
    summary: "Keeps a reviewed mail as an example beyond its mailbox's `keepDays`, or lets it go",
    body: z.strictObject({ pinned: z.boolean().default(true) }),
    response: runSchema,
    handle: ({ caller, params, body }, { reviews }) => reviews.pin(caller, params.id, body.pinned),
  }),
];
