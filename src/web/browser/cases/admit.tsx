import type { VNode } from 'preact';
import type { ShownCase } from '../../../cases/reports.js';
import { idOf } from '../../../mesh/paths.js';
import { caseApi, nodePage } from '../addresses.js';
import { post } from '../api/client.js';
import { useAction } from '../api/use-action.js';
import { useGet } from '../api/use-load.js';
import { runApi } from '../run/use-run.js';
import { Failure } from '../ui/states.js';

/** Lets the sender of a run's mail speak for a role of the case that it is about. */
export function Admit({ runId, path }: { runId: string; path: string }): VNode {
  const roles = useGet<ShownCase>(caseApi(path)).data?.roles ?? [];
  const action = useAction();
  return (
    <div class="stack tight">
      <p class="muted">
        If the sender speaks for a party of <a href={nodePage(path)}>{idOf(path)}</a>, admit them to that case.
      </p>
      <div class="cluster">
        {roles.map((role) => (
          <button
            key={role}
            type="button"
            disabled={action.busy}
            onClick={() => action.run(() => post(runApi(runId, '/admit'), { role }))}
          >
            Admit as {role}
          </button>
        ))}
      </div>
      <Failure problem={action.problem} />
    </div>
  );
}
