import { withQuery } from '../addresses.js';

export const proposalsPage = (query?: { status?: string; cursor?: string; id?: string }): string =>
  withQuery('/_proposals', query);

export const proposalsApi = (status: string, cursor?: string): string =>
  withQuery('/api/proposals', { status, cursor, limit: 20 });

export const proposalApi = (id: string, action = ''): string => `/api/proposals/${encodeURIComponent(id)}${action}`;
