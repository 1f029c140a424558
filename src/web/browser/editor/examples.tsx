// What a rehearsal says of the mail that people have reviewed.
import type { VNode } from 'preact';
import { plural } from '../../../common/plural.js';
import type { Difference, Rehearsal } from '../../../hindsight/reports.js';
import { runPage } from '../addresses.js';
import { humanise } from '../format.js';
import { textOf } from '../ui/difference.js';
import { Scroller } from '../ui/layout.js';
import { wordsFor } from '../ui/value.js';

export function scoreInWords({ fixes, breaks, examples: { tried } }: Rehearsal): string | undefined {
  return tried > 0 ? `It fixes ${fixes} and breaks ${breaks} of ${plural(tried, 'reviewed mail')}.` : undefined;
}

export function ExampleMails({ broken, fixed }: Rehearsal['examples']): VNode {
  return (
    <>
      <Mails verb="Breaks" tone="bad" madeBy="With the change" runs={broken} />
      <Mails verb="Fixes" tone="good" madeBy="Without the change" runs={fixed} />
    </>
  );
}

interface MailsProps {
  verb: string;
  tone: 'good' | 'bad';
  /** Which rules get it wrong. */
  madeBy: string;
  runs: Rehearsal['examples']['broken'];
}

function Mails({ verb, tone, madeBy, runs }: MailsProps): VNode {
  return (
    <>
      {runs.map(({ runId, title, differences }) => (
        <div key={runId} class="card padded stack">
          <div class="cluster">
            <span class={`badge ${tone}`}>{verb}</span>
            <RunLink id={runId} title={title} />
          </div>
          <Scroller>
            <table class="beside">
              <thead>
                <tr>
                  <th>What</th>
                  <th>A person confirmed</th>
                  <th>{madeBy}</th>
                </tr>
              </thead>
              <tbody>
                {differences.map(({ field, before, after }) => (
                  <tr key={field}>
                    <td>{humanise(field)}</td>
                    <td class="text">{shown(before)}</td>
                    <td class="text">{shown(after)}</td>
                  </tr>
                ))}
              </tbody>
            </table>
          </Scroller>
        </div>
      ))}
    </>
  );
}

const shown = (value: Difference['before']): string =>
  typeof value === 'boolean' ? wordsFor(value) : textOf(value) || '(none)';

export function NotComparable({ runs }: { runs: Rehearsal['notComparable'] }): VNode {
  return (
    <>
      {runs.map(({ runId, title, reason }) => (
        <div key={runId} class="card padded">
          <RunLink id={runId} title={title} />
          <p class="muted">{reason}</p>
        </div>
      ))}
    </>
  );
}

/** In a new tab, so that the draft stays. */
export function RunLink({ id, title }: { id: string; title: string }): VNode {
  return (
    <h3>
      <a href={runPage(id)} target="_blank">
        {title}
      </a>
    </h3>
  );
}
