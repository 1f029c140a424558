import type { VNode } from 'preact';
import type { Standing } from '../../../cases/reports.js';
import { encodePath, runPage } from '../addresses.js';
import { useGet } from '../api/use-load.js';
import { formatMoment } from '../format.js';
import { LIVE_MS } from '../inbox/run-rows.js';
import { Section } from '../ui/layout.js';
import { Loaded, Notice } from '../ui/states.js';
import { Facts } from '../ui/value.js';

/** Of a Trigger or a Connection. */
export function StandingView({ path }: { path: string }): VNode {
  return (
    <Section title="How it stands">
      <Loaded from={useGet<Standing>(`/api/standing/${encodePath(path)}`, { everyMs: LIVE_MS })}>
        {({ nextRunAt, last, fault }) => {
          const result = last ? `${formatMoment(last.at)}: ${last.result}` : 'None yet';
          const facts: [string, VNode | string][] = [
            ['Last result', last?.runId ? <a href={runPage(last.runId)}>{result}</a> : result],
          ];
          if (nextRunAt) facts.unshift(['Next run', formatMoment(nextRunAt)]);
          return (
            <>
              {fault && <Notice tone="bad">{fault}</Notice>}
              <Facts facts={facts} />
            </>
          );
        }}
      </Loaded>
    </Section>
  );
}
