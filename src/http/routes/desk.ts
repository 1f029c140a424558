import { z } from 'zod';
import { dismiss, noticesFor } from '../../desk/notices.js';
import { colleagueSchema, noticeSchema } from '../../desk/reports.js';
import { taughtSchema, teachingSchema } from '../../desk/teaching-form.js';
import { teach } from '../../desk/teaching.js';
import { addNote, assign, colleaguesAt } from '../../desk/teamwork.js';
import { cleanPath } from '../../mesh/paths.js';
import { runSchema } from '../../runs/run-schema.js';
import { defineRoute, pageOf } from '../route.js';

export const DESK_ROUTES = [
  defineRoute({
    id: 'assignRun',
    method: 'post',
    path: '/api/runs/{id}/assign',
    summary: 'Gives a run to a user or a group. One that has ended needs a person again',
    body: z.object({
      to: z.string().trim().nullable().describe("A user's id, a group's path or `me`; null for nobody"),
    }),
    response: runSchema,
    async handle({ caller, params, body }, { desk, runs }) {
      await assign(desk, caller, params.id, body.to ?? undefined);
      return runs.get(caller, params.id);
    },
  }),
  defineRoute({
    id: 'addRunNote',
    method: 'post',
    path: '/api/runs/{id}/notes',
    summary: 'Adds a note for staff. No sender and no model sees it',
    body: z.object({ text: z.string().trim().min(1).max(10_000) }),
    response: runSchema,
    async handle({ caller, params, body }, { desk, runs }) {
      await addNote(desk, caller, params.id, body.text);
      return runs.get(caller, params.id);
    },
  }),
  defineRoute({
    id: 'listPeople',
    method: 'get',
    path: '/api/people',
    summary: 'The users and groups who may edit at a path',
    query: z.object({
      path: z.string().transform(cleanPath),
      everybody: z.stringbool().optional().describe('All users, for an Admin of a space who wants to grant a role'),
    }),
    response: pageOf(colleagueSchema),
    handle: async ({ caller, query }, { desk }) => ({
      items: await colleaguesAt(desk, caller, query.path, query.everybody),
    }),
  }),
  defineRoute({
    id: 'listNotices',
    method: 'get',
    path: '/api/notices',
    summary: 'Your newest 50 notices. Each stays until you dismiss it, or its run is dealt with',
    response: pageOf(noticeSchema),
    handle: async ({ caller }, { desk }) => ({ items: await noticesFor(desk, caller) }),
  }),
  defineRoute({
    id: 'dismissNotices',
    method: 'post',
    path: '/api/notices/dismiss',
    summary: 'Empties your list of notices',
    handle: ({ caller }, { desk }) => dismiss(desk, caller),
  }),
  defineRoute({
    id: 'dismissNotice',
    method: 'post',
    path: '/api/notices/{id}/dismiss',
    summary: 'Takes a notice off your list',
    handle: ({ caller, params }, { desk }) => dismiss(desk, caller, params.id),
  }),
  defineRoute({
    id: 'teach',
    method: 'post',
    path: '/api/purposes',
    summary: 'Makes a purpose with its page and its type, and lets the mailbox write that type',
    body: teachingSchema,
    response: taughtSchema,
    handle: ({ caller, body }, { desk }) => teach(desk, caller, body),
  }),
];
