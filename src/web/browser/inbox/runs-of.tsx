import type { VNode } from 'preact';
import type { Run } from '../../../runs/run-schema.js';
import { withQuery } from '../addresses.js';
import { RunRows } from './run-rows.js';
import { Section } from '../ui/layout.js';
import { Paged } from '../ui/paged.js';

export function RunsOf({
  title,
  filter,
  empty = 'None so far.',
}: {
  title: string;
  empty?: string;
  filter: Record<string, string | number>;
}): VNode {
  return (
    <Section title={title}>
      <Paged<Run> url={withQuery('/api/runs', { ...filter, limit: 10 })} empty={<p class="muted">{empty}</p>}>
        {(runs) => <RunRows runs={runs} />}
      </Paged>
    </Section>
  );
}
