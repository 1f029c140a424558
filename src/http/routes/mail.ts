import { buffer } from 'node:stream/consumers';
import { z } from 'zod';
import { noteForward } from '../../desk/teamwork.js';
import { MAX_MESSAGE_BYTES } from '../../mail/index.js';
import { nodeSchema } from '../../mesh/node-schema.js';
import { erase } from '../../privacy/erasure.js';
import { erasureRequestSchema, erasureSchema } from '../../privacy/reports.js';
import { runSchema } from '../../runs/run-schema.js';
import { defineRoute, type Route } from '../route.js';
import { afterWait, waitQuery } from '../wait.js';

export const MAIL_ROUTES: Route[] = [
  defineRoute({
    id: 'ingestEmail',
    method: 'post',
    path: '/api/emails',
    summary: 'Store a raw message and start its run. The same message again gives the first run',
    query: waitQuery.extend({
      mailbox: z.string().optional().describe('By default the one that the message is addressed to, or the only one'),
    }),
    upload: { mediaType: 'message/rfc822', maxBytes: MAX_MESSAGE_BYTES, noun: 'A message' },
    response: runSchema,
    async handle(call, { mail, runs }) {
      const run = await mail.ingest(call.caller, call.query.mailbox, await buffer(call.upload()));
      return afterWait(run, call, runs);
    },
  }),
  defineRoute({
    id: 'answerEmail',
    method: 'post',
    path: '/api/emails/{*path}/reply',
    summary: 'Send your own reply to the sender of a message',
    body: z.strictObject({
      body: z.string(),
      run: z.string().optional().describe("The message's run, to mark as handled. Refused if someone else was first"),
    }),
    headers: { 'Idempotency-Key': 'A repeat with the same key sends nothing more' },
    response: nodeSchema,
    handle: ({ caller, params, body, idempotencyKey: key }, { reviews }) =>
      reviews.answer(caller, params.path, { ...body, key }),
  }),
  defineRoute({
    id: 'sendReply',
    method: 'post',
    path: '/api/emails/{*path}/send',
    summary: 'Send a draft, which confirms its run, or a reply that failed',
    body: z.strictObject({ body: z.string().optional().describe('Replaces the text of the draft') }),
    response: nodeSchema,
    handle: ({ caller, params, body }, { reviews }) => reviews.send(caller, params.path, body.body),
  }),
  defineRoute({
    id: 'discardReply',
    method: 'post',
    path: '/api/emails/{*path}/discard',
    summary: 'Delete a reply that has not been sent',
    handle: ({ caller, params }, { reviews }) => reviews.discard(caller, params.path),
  }),
  defineRoute({
    id: 'resolveReply',
    method: 'post',
    path: '/api/emails/{*path}/resolve',
    summary: 'Settle a reply whose status is Unknown',
    body: z.strictObject({
      wasSent: z.boolean().describe('True makes it Sent. False makes it Failed, so it can be sent again or discarded'),
    }),
    response: nodeSchema,
    handle: ({ caller, params, body }, { mail }) => mail.resolve(caller, params.path, body.wasSent),
  }),
  defineRoute({
    id: 'forwardEmail',
    method: 'post',
    path: '/api/emails/{*path}/forward',
    summary: 'Pass a message on, with its files',
    body: z.strictObject({
      to: z.string().max(5_000).describe('One address, or several with commas between them'),
      body: z.string().optional().describe('Stands above the message'),
    }),
    headers: { 'Idempotency-Key': 'A repeat with the same key sends nothing more' },
    response: nodeSchema,
    async handle({ caller, params, body, idempotencyKey: key }, { mail, desk }) {
      const sent = await mail.forward(caller, params.path, { ...body, key });
      await noteForward(desk, caller, params.path, sent);
      return sent;
    },
  }),
  defineRoute({
    id: 'handBackThread',
    method: 'post',
    path: '/api/threads/{*path}/hand-back',
    summary: 'Let the agent handle the further mail of a thread in which a person has answered',
    handle: ({ caller, params }, { mail }) => mail.handBack(caller, params.path),
  }),
  defineRoute({
    id: 'eraseSender',
    method: 'post',
    path: '/api/erasures',
    summary: "Remove one sender's mail, threads and transcripts for good; for admin only",
    body: erasureRequestSchema,
    response: erasureSchema,
    handle: ({ caller, body }, { desk, cases, proposals, trials }) =>
      erase({ ...desk, cases, proposals, trials }, caller, body),
  }),
];
