import { z } from 'zod';
import {
  declineSchema,
  PROPOSAL_STATUSES,
  proposalListSchema,
  proposalSchema,
} from '../../learning/proposals/reports.js';
import { defineRoute, pageQuery } from '../route.js';

export const PROPOSAL_ROUTES = [
  defineRoute({
    id: 'listProposals',
    method: 'get',
    path: '/api/proposals',
    summary: 'Proposed edits to the rules that the caller may edit',
    query: pageQuery.extend({
      status: z.enum(PROPOSAL_STATUSES).optional().describe('By default, all but the dropped ones'),
    }),
    response: proposalListSchema,
    handle: ({ caller, query }, { proposals }) => proposals.list(caller, query),
  }),
  defineRoute({
    id: 'getProposal',
    method: 'get',
    path: '/api/proposals/{id}',
    summary: 'A proposed edit, what it fixes and breaks, and where its words came from',
    response: proposalSchema,
    handle: ({ caller, params }, { proposals }) => proposals.get(caller, params.id),
  }),
  defineRoute({
    id: 'acceptProposal',
    method: 'post',
    path: '/api/proposals/{id}/accept',
    summary: "Saves the edit as a version of the rule, in the caller's name",
    response: proposalSchema,
    handle: ({ caller, params }, { proposals }) => proposals.accept(caller, params.id),
  }),
  defineRoute({
    id: 'declineProposal',
    method: 'post',
    path: '/api/proposals/{id}/decline',
    summary: 'Turns the edit down. Its mails lead to no other on the same matter',
    body: declineSchema,
    response: proposalSchema,
    handle: ({ caller, params, body }, { proposals }) => proposals.decline(caller, params.id, body),
  }),
];
