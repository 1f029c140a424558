import { Inbox } from 'lucide-preact';
import type { VNode } from 'preact';
import type { Run } from '../../../runs/run-schema.js';
import { runPage } from '../addresses.js';
import { HandleAnyway } from '../run/run-attention.js';
import { Age, PageHeader } from '../ui/layout.js';
import { Paged } from '../ui/paged.js';
import { Empty } from '../ui/states.js';
import { LIVE_MS } from './run-rows.js';

export function SetAsidePage(): VNode {
  return (
    <>
      <PageHeader title="Set aside" trail={[{ href: '/', name: 'Inbox' }]}>
        Answers from machines, and bulk mail that matches no purpose.
      </PageHeader>
      <Paged<Run>
        url="/api/runs?setAside=true&limit=50"
        everyMs={LIVE_MS}
        empty={
          <Empty icon={Inbox} title="Nothing is set aside">
            Absence notices, receipts and newsletters will show here.
          </Empty>
        }
      >
        {(runs) => (
          <ul class="rows">
            {runs.map((run) => (
              <li key={run.id} class="row">
                <span class="main">
                  <strong>
                    <a href={runPage(run.id)}>{run.title}</a>
                  </strong>
                  <small>{run.setAside}</small>
                </span>
                <span class="side">{run.sender}</span>
                <Age of={run.createdAt} />
                <HandleAnyway run={run} />
              </li>
            ))}
          </ul>
        )}
      </Paged>
    </>
  );
}
