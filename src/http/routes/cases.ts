import { text } from 'node:stream/consumers';
import { z } from 'zod';
import { admit } from '../../cases/belonging.js';
import { caseSchema, standingSchema } from '../../cases/reports.js';
import { addNote, changeWait, showCase } from '../../cases/timeline.js';
import { MeshflowError } from '../../common/errors.js';
import { isOfType } from '../../mesh/type-name.js';
import { runSchema } from '../../runs/run-schema.js';
import { MEGABYTE } from '../body.js';
import { defineRoute } from '../route.js';
import { afterWait, waitQuery } from '../wait.js';

const SIGNED = ['webhook-id', 'webhook-timestamp', 'webhook-signature'];

export const CASE_ROUTES = [
  defineRoute({
    id: 'addCaseNote',
    method: 'post',
    path: '/api/cases/{*path}/notes',
    summary: "Adds a note for staff to a case's timeline",
    body: z.object({ text: z.string().trim().min(1).max(20_000) }),
    handle: ({ caller, params, body }, { cases }) => addNote(cases.parts, caller, params.path, body.text),
  }),
  defineRoute({
    id: 'getCase',
    method: 'get',
    path: '/api/cases/{*path}',
    summary: "A case's mail, changes and notes in order, and what it waits for",
    response: caseSchema,
    handle: ({ caller, params }, { cases }) => showCase(cases.parts, caller, params.path),
  }),
  defineRoute({
    id: 'moveWait',
    method: 'post',
    path: '/api/waits/{id}/move',
    summary: 'Gives a wait another deadline',
    body: z.object({ dueAt: z.iso.datetime({ offset: true }) }),
    handle: ({ caller, params, body }, { cases }) => changeWait(cases.parts, caller, params.id, new Date(body.dueAt)),
  }),
  defineRoute({
    id: 'endWait',
    method: 'post',
    path: '/api/waits/{id}/end',
    summary: 'Ends a wait, so that neither of its pages runs',
    handle: ({ caller, params }, { cases }) => changeWait(cases.parts, caller, params.id),
  }),
  defineRoute({
    id: 'admitSender',
    method: 'post',
    path: '/api/runs/{id}/admit',
    summary: "Lets the sender of a run's mail speak for a role of the case that it is about, and handles the mail",
    query: waitQuery,
    body: z.object({ role: z.string().min(1) }),
    response: runSchema,
    async handle(call, { cases, runs }) {
      await admit(cases.parts, call.caller, call.params.id, call.body.role);
      return afterWait(await runs.get(call.caller, call.params.id), call, runs);
    },
  }),
  defineRoute({
    id: 'callHook',
    method: 'post',
    path: '/api/hooks/{*path}',
    summary: 'Calls a webhook Trigger. In place of a token it takes a Standard Webhooks signature',
    isPublic: true,
    upload: { mediaType: 'application/json', maxBytes: MEGABYTE, noun: "A webhook's body" },
    response: z.object({ runId: z.string() }),
    async handle({ params: { path }, upload, res }, { cases }) {
      const headers = Object.fromEntries(SIGNED.map((name) => [name, res.req.get(name) ?? '']));
      return { runId: await cases.receiveHook({ path, headers, body: await text(upload()) }) };
    },
  }),
  defineRoute({
    id: 'getStanding',
    method: 'get',
    path: '/api/standing/{*path}',
    summary: 'The next run, the last result and any fault of a Trigger or a Connection',
    response: standingSchema,
    async handle({ caller, mesh, params: { path } }, { cases, outsideServices }) {
      const node = await mesh.get(path);
      if (node && isOfType(node, 'Trigger')) return cases.standingOf(caller, node);
      if (node && isOfType(node, 'Connection')) return outsideServices.standingOf(node);
      throw new MeshflowError('not_found', `There is no Trigger or Connection at ${path}.`);
    },
  }),
];
