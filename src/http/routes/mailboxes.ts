import { z } from 'zod';
import { connectionFormSchema, consentFormSchema } from '../../mail/connect/connection-form.js';
import { CONSENT_PATH, consentAnswerSchema } from '../../mail/connect/consent.js';
import { connectionCheckSchema, mailboxHealthSchema, mailboxSchema } from '../../mail/index.js';
import { defineRoute, type Route } from '../route.js';

export const MAILBOX_ROUTES: Route[] = [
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
    id: 'connectMailbox',
    method: 'post',
    path: '/api/mailboxes/connect',
    summary: "Signs in to a mailbox's servers, and only then saves them, with the passwords encrypted; for admin only",
    body: connectionFormSchema,
    response: connectionCheckSchema,
    handle: ({ caller, body }, { mail }) => mail.connect(caller, body),
  }),
  defineRoute({
    id: 'beginConsent',
    method: 'post',
    path: '/api/mailboxes/consent',
    summary: "The address of Google's or Microsoft's consent page for a mailbox; for admin only",
    body: consentFormSchema,
    response: z.object({ url: z.string() }),
    handle: async ({ caller, body, baseUrl }, { mail }) => ({ url: await mail.beginConsent(caller, body, baseUrl) }),
  }),
  defineRoute({
    id: 'finishConsent',
    method: 'get',
    path: CONSENT_PATH,
    summary: 'Where that page sends the browser back. Tests and saves the mailbox',
    query: consentAnswerSchema,
    response: 'text/html',
    async handle({ caller, query, res }, { mail }) {
      await mail.finishConsent(caller, query);
      res.redirect(303, '/_settings/mailboxes');
    },
  }),
];
