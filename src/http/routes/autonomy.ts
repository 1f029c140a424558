import { z } from 'zod';
import { checkSchema, choiceSchema, purposeAutonomySchema } from '../../learning/autonomy/reports.js';
import { runSchema } from '../../runs/run-schema.js';
import { defineRoute } from '../route.js';

export const AUTONOMY_ROUTES = [
  defineRoute({
    id: 'listAutonomy',
    method: 'get',
    path: '/api/autonomy',
    summary: 'For each mailbox and purpose: how often its reviews changed nothing, and whether it sends',
    query: z.object({ mailbox: choiceSchema.shape.mailbox.optional() }),
    response: z.object({ items: z.array(purposeAutonomySchema) }),
    handle: async ({ caller, query }, { autonomy }) => ({ items: await autonomy.list(caller, query.mailbox) }),
  }),

  defineRoute({
    id: 'acceptAutonomy',
    method: 'post',
    path: '/api/autonomy/accept',
    summary: "Adds a purpose that has earned it to the mailbox's `sendFor`",
    body: choiceSchema,
    response: purposeAutonomySchema,
    handle: ({ caller, body }, { autonomy }) => autonomy.accept(caller, body),
  }),

  defineRoute({
    id: 'takeBackAutonomy',
    method: 'post',
    path: '/api/autonomy/take-back',
    summary: "Takes a purpose out of the mailbox's `sendFor`",
    body: choiceSchema,
    response: purposeAutonomySchema,
    handle: ({ caller, body }, { autonomy }) => autonomy.takeBack(caller, body),
  }),

  defineRoute({
    id: 'checkRun',
    method: 'post',
    path: '/api/runs/{id}/check',
    summary: 'Says whether a run that went out unreviewed, and was picked for a check, was right',
    body: checkSchema,
    response: runSchema,
    handle: ({ caller, params, body }, { autonomy }) => autonomy.check(caller, params.id, body),
  }),
];
