import type { VNode } from 'preact';
import { idOf } from '../../../mesh/paths.js';
import type { Run } from '../../../runs/run-schema.js';
import { runPage } from '../addresses.js';
import { awaitsReview } from '../review/queue.js';
import { ReviewBadge, RunBadge } from '../run/run-status.js';
import { Age, Badge } from '../ui/layout.js';
import { Due } from './due.js';

/** How often a list of runs looks for news. */
export const LIVE_MS = 3000;

export function RunRows({ runs }: { runs: Run[] }): VNode {
  return (
    <ul class="rows">
      {runs.map((run) => (
        <li key={run.id}>
          <a class="row run" href={runPage(run.id)}>
            <span class="lead">
              {awaitsReview(run) && !run.needsPerson ? <ReviewBadge run={run} /> : <RunBadge run={run} />}
            </span>
            <span class="main">
              <strong>{run.title}</strong>
              <small>{(run.pending?.reason ?? run.summary)?.slice(0, 200)}</small>
            </span>
            <span class="side">{run.sender ?? run.startedBy}</span>
            {run.assignee && <Badge>{idOf(run.assignee)}</Badge>}
            <Due run={run} />
            <Age of={run.createdAt} />
          </a>
        </li>
      ))}
    </ul>
  );
}
