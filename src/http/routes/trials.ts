import { z } from 'zod';
import {
  madePurposeSchema,
  outcomeSchema,
  newPurposeSchema,
  trialHeadSchema,
  trialRequestSchema,
  trialSchema,
  trialStartSchema,
  triedMailSchema,
} from '../../learning/trials/reports.js';
import { MEGABYTE } from '../body.js';
import { IDEMPOTENCY_HEADER } from '../idempotency.js';
import { defineRoute, pageOf, pageQuery } from '../route.js';
import { waitQuery } from '../wait.js';

const count = z.coerce.number().int().min(0);

export const TRIAL_ROUTES = [
  defineRoute({
    id: 'createTrial',
    method: 'post',
    path: '/api/trials',
    summary: "Makes a trial of today's rules on old mail. Add its files unless it has `days`, and then start it",
    headers: IDEMPOTENCY_HEADER,
    body: trialRequestSchema,
    response: trialSchema,
    handle: ({ caller, body, idempotencyKey }, { trials }) => trials.create(caller, body, idempotencyKey),
  }),
  defineRoute({
    id: 'listTrials',
    method: 'get',
    path: '/api/trials',
    summary: 'Your trials, newest first',
    response: pageOf(trialHeadSchema),
    handle: ({ caller }, { trials }) => trials.list(caller),
  }),
  defineRoute({
    id: 'getTrial',
    method: 'get',
    path: '/api/trials/{id}',
    summary: 'The report of a trial, as far as it has got',
    query: waitQuery,
    response: trialSchema,
    handle: ({ caller, params, query, signal }, { trials }) =>
      trials.get(caller, params.id, { seconds: query.wait, signal }),
  }),
  defineRoute({
    id: 'deleteTrial',
    method: 'delete',
    path: '/api/trials/{id}',
    summary: 'Stops a trial, and removes its report and its mail',
    handle: ({ caller, params }, { trials }) => trials.delete(caller, params.id),
  }),
  defineRoute({
    id: 'addTrialFile',
    method: 'post',
    path: '/api/trials/{id}/files',
    summary: 'Adds an mbox, an .eml or a .msg file to a trial. What is no mail is listed in the report',
    query: z.object({
      name: z.string().default('The upload').describe('What the report calls it'),
      before: count.optional().describe('For a piece of an mbox: the number of messages before it'),
    }),
    upload: { mediaType: 'application/octet-stream', maxBytes: 256 * MEGABYTE, noun: 'A file, or a piece of an mbox,' },
    handle: ({ caller, params, query, upload, signal }, { trials }) =>
      trials.addFile(caller, params.id, { ...query, chunks: upload() }, signal),
  }),
  defineRoute({
    id: 'startTrial',
    method: 'post',
    path: '/api/trials/{id}/start',
    summary: "Runs a trial, or runs it again under today's rules",
    query: waitQuery,
    body: trialStartSchema,
    response: trialSchema,
    async handle({ caller, params, body, query, signal }, { trials }) {
      await trials.start(caller, params.id, body.budgetUsd);
      return trials.get(caller, params.id, { seconds: query.wait, signal });
    },
  }),
  defineRoute({
    id: 'stopTrial',
    method: 'post',
    path: '/api/trials/{id}/stop',
    summary: 'Stops a trial. What has been tried stays in its report',
    handle: ({ caller, params }, { trials }) => trials.stop(caller, params.id),
  }),
  defineRoute({
    id: 'listTrialMails',
    method: 'get',
    path: '/api/trials/{id}/mails',
    summary: 'What the rules would have done with each mail, beside what people answered',
    query: pageQuery.extend({
      outcome: outcomeSchema.optional(),
      purpose: z.string().optional(),
      group: count.optional(),
      cursor: count.optional().describe('The `next` of the page before'),
    }),
    response: pageOf(triedMailSchema),
    handle: ({ caller, params, query }, { trials }) =>
      trials.mails(caller, params.id, { ...query, limit: Math.min(query.limit ?? 50, 200) }),
  }),
  defineRoute({
    id: 'makeTrialPurpose',
    method: 'post',
    path: '/api/trials/{id}/groups/{number}/purpose',
    summary: "Turns a group of mail into a purpose. What the body leaves out is taken from the group's `draft`",
    body: newPurposeSchema.partial(),
    response: madePurposeSchema,
    handle: ({ caller, params, body }, { trials }) =>
      trials.makePurpose(caller, params.id, Number(params.number), body),
  }),
];
