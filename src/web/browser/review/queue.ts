import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { Run } from '../../../runs/run-schema.js';
import { withQuery } from '../addresses.js';
import type { Items } from '../api/client.js';
import type { Loading } from '../api/use-load.js';

export const openReviewsApi = (filter: { wrote?: string; limit?: number; assignee?: string } = {}): string =>
  withQuery('/api/runs', { review: 'open', urgentFirst: true, oldestFirst: true, limit: 50, ...filter });

/** The runs that wait for review, the urgent and the oldest first. The sidebar and the inbox share one request for them. */
export const QueueContext = createContext<Loading<Items<Run>>>({});

export const useQueue = (): Loading<Items<Run>> => useContext(QueueContext);

export const awaitsReview = ({ review, status }: Run): boolean => review === 'open' && status !== 'running';

export const mayReview = (run: Run): boolean => awaitsReview(run) && run.mayAct !== false;

/** With `replies: approve`, approving the reply is confirming the review. */
export const waitsOnlyForReview = (run: Run): boolean => awaitsReview(run) && run.pending?.tool === 'Reply';
