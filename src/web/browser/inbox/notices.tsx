import type { VNode } from 'preact';
import type { ShownNotice } from '../../../cases/reports.js';
import { idOf } from '../../../mesh/paths.js';
import { nodePage } from '../addresses.js';
import { type Items, post } from '../api/client.js';
import { useAction } from '../api/use-action.js';
import { useGet } from '../api/use-load.js';
import { Age, Section } from '../ui/layout.js';
import { Failure } from '../ui/states.js';
import { LIVE_MS } from './run-rows.js';

/** What runs have told the user, until they dismiss it. */
export function Notices(): VNode | null {
  const notices = useGet<Items<ShownNotice>>('/api/notices', { everyMs: LIVE_MS }).data?.items ?? [];
  const action = useAction();
  if (notices.length === 0) return null;
  return (
    <Section title="Notices">
      <ul class="rows">
        {notices.map(({ id, at, text, case: path }) => (
          <li key={id} class="spread padded">
            <p class="text">{text}</p>
            <div class="cluster">
              {path && <a href={nodePage(path)}>{idOf(path)}</a>}
              <Age of={at} />
              <button
                type="button"
                disabled={action.busy}
                onClick={() => action.run(() => post(`/api/notices/${id}/dismiss`))}
              >
                Dismiss
              </button>
            </div>
          </li>
        ))}
      </ul>
      <Failure problem={action.problem} />
    </Section>
  );
}
