import { buffer } from 'node:stream/consumers';
import { z } from 'zod';
import {
  connectionCheckSchema,
  erasureSchema,
  mailboxHealthSchema,
  mailboxSchema,
  MAX_MESSAGE_BYTES,
} from '../../mail/index.js';
import { nodeSchema } from '../../mesh/node-schema.js';
import { runSchema } from '../../runs/run.js';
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
    id: 'listMailboxes',
    method: 'get',
    path: '/api/mailboxes',
    summary: 'List the mailboxes, each with its state and lag',
    response: z.object({ items: z.array(mailboxHealthSchema) }),
    handle: async ({ caller }, { mail }) => ({ items: await mail.health(caller) }),
  }),
  defineRoute({
    id: 'testMailbox',
    method: 'post',
    path: '/api/mailboxes/test',
    summary: "Sign in to a mailbox's IMAP and SMTP servers, and say what is wrong",
    body: z
      .strictObject({
        path: z.string().optional().describe('A stored mailbox'),
        content: mailboxSchema.optional().describe('Settings that are not stored yet; for admin only'),
      })
      .refine(({ path, content }) => !path !== !content, 'give either path or content'),
    response: connectionCheckSchema,
    handle: ({ caller, body }, { mail }) => mail.check(caller, body.content ?? body.path ?? ''),
  }),
  defineRoute({
    id: 'eraseSender',
    method: 'post',
    path: '/api/erasures',
    summary: "Remove one sender's mail, threads and transcripts for good; for admin only",
    body: z.strictObject({ sender: z.string().trim().includes('@', 'expected an email address') }),
    response: erasureSchema,
    handle: ({ caller, body }, { mail }) => mail.erase(caller, body.sender),
  }),
];
