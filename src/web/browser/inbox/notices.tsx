import { Bell as BellIcon } from 'lucide-preact';
import { createContext, type VNode } from 'preact';
import { useLocation } from 'preact-iso/router';
import { useContext, useLayoutEffect, useState } from 'preact/hooks';
import type { ShownNotice } from '../../../desk/reports.js';
import { idOf } from '../../../mesh/paths.js';
import { nodePage, runPage } from '../addresses.js';
import { post } from '../api/client.js';
import { useAction } from '../api/use-action.js';
import { Dialog } from '../ui/controls.js';
import { Age, Section } from '../ui/layout.js';
import { Failure } from '../ui/states.js';

/** The bell and the inbox share one request for them. */
export const NoticesContext = createContext<ShownNotice[]>([]);

export function Bell(): VNode {
  const notices = useContext(NoticesContext);
  const [isOpen, setOpen] = useState(false);
  const action = useAction();
  useLayoutEffect(() => setOpen(false), [useLocation().url]);
  const count = notices.length < 50 ? notices.length : '50+';
  return (
    <>
      <button
        type="button"
        class="quiet"
        aria-label={`Notices: ${count}`}
        aria-haspopup="dialog"
        onClick={() => setOpen(true)}
      >
        <BellIcon />
        {notices.length > 0 && (
          <span class={`badge ${notices.some(({ kind }) => kind === 'urgent') ? 'bad' : 'info'}`}>{count}</span>
        )}
      </button>
      {isOpen && (
        <Dialog label="Your notices" onClose={() => setOpen(false)}>
          <form method="dialog" class="stack padded">
            <div class="spread">
              <h2>Your notices</h2>
              <button>Close</button>
            </div>
            {notices.length > 0 ? <NoticeRows notices={notices} /> : <p class="muted">Nothing is new for you.</p>}
            <Failure problem={action.problem} />
            <div class="spread">
              <a href="/_settings/notices">Choose what you are told</a>
              {notices.length > 1 && (
                <button type="button" onClick={() => action.run(() => post('/api/notices/dismiss'))}>
                  Dismiss all
                </button>
              )}
            </div>
          </form>
        </Dialog>
      )}
    </>
  );
}

/** What steps have said, and which purposes may send. The other kinds are about runs that the inbox lists anyway. */
export function Messages(): VNode | null {
  const notices = useContext(NoticesContext).filter(({ kind }) => kind === 'message' || kind === 'autonomy');
  if (notices.length === 0) return null;
  return (
    <Section title="Notices">
      <NoticeRows notices={notices} />
    </Section>
  );
}

function NoticeRows({ notices }: { notices: ShownNotice[] }): VNode {
  const action = useAction();
  return (
    <>
      <ul class="rows">
        {notices.map(({ id, at, kind, text, runId, case: path }) => {
          const [first, ...rest] = text.split('\n');
          return (
            <li key={id} class="stack tight padded">
              <a href={kind === 'autonomy' ? '/_autonomy' : runPage(runId)}>{first}</a>
              {rest.length > 0 && <p class="text muted">{rest.join('\n')}</p>}
              <div class="spread">
                <small class="cluster">
                  <Age of={at} />
                  {path && <a href={nodePage(path)}>{idOf(path)}</a>}
                </small>
                <button
                  type="button"
                  disabled={action.busy}
                  onClick={() => action.run(() => post(`/api/notices/${id}/dismiss`))}
                >
                  Dismiss
                </button>
              </div>
            </li>
          );
        })}
      </ul>
      <Failure problem={action.problem} />
    </>
  );
}
