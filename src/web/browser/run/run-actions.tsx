import type { VNode } from 'preact';
import type { Run } from '../../../runs/run-schema.js';
import { post } from '../api/client.js';
import { useAction } from '../api/use-action.js';
import { ConfirmButton } from '../ui/controls.js';
import { Failure } from '../ui/states.js';
import { isOpen } from './run-status.js';
import { runApi } from './use-run.js';

export function RunActions({ run }: { run: Run }): VNode | null {
  const retry = useAction();
  if (!run.mayAct) return null;
  if (isOpen(run)) {
    return (
      <ConfirmButton label="Cancel the run" question="Cancel this run?" act={() => post(runApi(run.id, '/cancel'))}>
        It stops, with all that it started. What it has written stays until you undo it.
      </ConfirmButton>
    );
  }
  return (
    <>
      <Failure problem={retry.problem} />
      {(run.status !== 'done' || run.undone || run.needsPerson) && (
        <button type="button" disabled={retry.busy} onClick={() => retry.run(() => post(runApi(run.id, '/retry')))}>
          Retry
        </button>
      )}
      {!run.undone && (
        <ConfirmButton label="Undo" question="Undo this run?" act={() => post(runApi(run.id, '/undo?wait=120'))}>
          What it wrote is reverted, unless someone has changed it since. Unsent replies are withdrawn; sent ones cannot
          be taken back.
        </ConfirmButton>
      )}
    </>
  );
}
