import type { VNode } from 'preact';
import { useLocation } from 'preact-iso/router';
import { useState } from 'preact/hooks';
import { plural } from '../../../common/plural.js';
import type { Recall } from '../../../hindsight/reports.js';
import { nodePage, runPage, withQuery } from '../addresses.js';
import { post, request } from '../api/client.js';
import { useRights } from '../api/lookups.js';
import { useGet, useLoad } from '../api/use-load.js';
import { ConfirmButton } from '../ui/controls.js';
import { PageHeader } from '../ui/layout.js';
import { Loaded, Notice } from '../ui/states.js';
import { Checkbox } from '../ui/text-field.js';

export const recallPage = (path: string, version: number, id?: string): string =>
  withQuery('/_recall', { path, version, id });

/** Takes back all that was done under one version of a rule. Once it is begun, its id is in the address. */
export function RecallPage(): VNode {
  const { query, route } = useLocation();
  const { path = '', id } = query;
  const version = Number(query.version);
  const [handleAgain, setHandleAgain] = useState(true);
  const asked = { path, version, handleAgain };
  const preview = useLoad(path && !id ? JSON.stringify(asked) : undefined, () => post<Recall>('/api/recalls', asked));
  const begun = useGet<Recall>(id && `/api/recalls/${encodeURIComponent(id)}`, { everyMs: 2000 });
  const mayRecall = useRights(path)('Update');
  async function recall(): Promise<void> {
    route(
      recallPage(path, version, (await request<Recall>('/api/recalls', { json: { ...asked, confirm: true } })).id),
      true,
    );
  }
  if (!path) {
    return (
      <PageHeader title="Recall">
        Open a rule, then its History, and choose Recall beside the version that was wrong.
      </PageHeader>
    );
  }
  return (
    <>
      <PageHeader
        title={`Recall version ${version}`}
        trail={[{ href: nodePage(path, { tab: 'history' }), name: path }]}
      >
        Undoes every run that followed <a href={nodePage(path, { version })}>this version</a>. Correct the rule first.
      </PageHeader>
      <Loaded from={id ? begun : preview}>
        {(report) => (
          <>
            <Notice tone={report.status === 'failed' ? 'bad' : report.status === 'done' ? 'good' : 'info'}>
              {verdictOf(report)} {report.truncated && 'More remain: recall again afterwards.'}
            </Notice>
            {!id && mayRecall && report.planned > 0 && (
              <div class="spread">
                <Checkbox
                  label="Handle their mail again, under today's rules"
                  checked={handleAgain}
                  onChange={setHandleAgain}
                />
                <ConfirmButton label="Recall" question={`Undo ${plural(report.planned, 'run')}?`} act={recall}>
                  What they wrote is reverted, unless someone has changed it since. Sent replies cannot be taken back.
                </ConfirmButton>
              </div>
            )}
            {report.runs.length > 0 && <RecalledRuns runs={report.runs} />}
          </>
        )}
      </Loaded>
    </>
  );
}

function verdictOf({ status, planned, runs }: Recall): string {
  if (status === 'preview')
    return planned > 0
      ? `${plural(planned, 'run')} would be undone. Nothing has changed yet.`
      : 'No run that stands has used this version.';
  const count = `${runs.length} of ${plural(planned, 'run')}`;
  return {
    running: `Recalling: ${count} done…`,
    done: `Recalled ${count}.`,
    failed: `It stopped after ${count}. Recall again.`,
  }[status];
}

function RecalledRuns({ runs }: Pick<Recall, 'runs'>): VNode {
  return (
    <ul class="rows">
      {runs.map(({ runId, title, reverted, leftAlone, withdrawn, sent, handledAgain }) => (
        <li key={runId} class="stack tight padded">
          <a href={runPage(runId)}>{title}</a>
          <small class="muted">
            {[
              reverted.length > 0 && `Reverts ${reverted.join(', ')}.`,
              ...leftAlone.map(({ path, reason }) => `Leaves ${path} alone: ${reason}`),
              withdrawn.length > 0 && 'Withdraws what is unsent.',
              sent.length > 0 && 'Its reply has been sent, and stays so.',
              handledAgain && 'Its mail is handled again.',
            ]
              .filter(Boolean)
              .join(' ') || 'It has written nothing.'}
          </small>
        </li>
      ))}
    </ul>
  );
}
