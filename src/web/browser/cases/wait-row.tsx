import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { plural } from '../../../common/plural.js';
import type { ShownWait } from '../../../cases/reports.js';
import { nodePage, runPage } from '../addresses.js';
import { post } from '../api/client.js';
import { useAction } from '../api/use-action.js';
import { formatMoment, humanise } from '../format.js';
import { ConfirmButton, Field, Form } from '../ui/controls.js';
import { Badge } from '../ui/layout.js';
import { Failure } from '../ui/states.js';

export function WaitRow({ wait, mayEdit }: { wait: ShownWait; mayEdit: boolean }): VNode {
  const { id, from, within, dueAt, then, missed, runId } = wait;
  const atDeadline = wait.otherwise ?? (from ? undefined : then);
  const [isMoving, setMoving] = useState(false);
  const action = useAction();
  const move = (local: string): Promise<void> =>
    post(`/api/waits/${id}/move`, { dueAt: new Date(local).toISOString() }).then(() => setMoving(false));
  return (
    <li class="stack tight padded">
      <div class="spread">
        <div class="cluster">
          <strong>{from ? humanise(from) : 'A timer'}</strong>
          {dueAt ? (
            <span>
              until <time dateTime={dueAt}>{formatMoment(dueAt)}</time>
            </span>
          ) : (
            <span>
              {within}, once <a href={runPage(runId)}>its run</a> is confirmed and its mail has left
            </span>
          )}
          {missed > 0 && <Badge tone="warn">{plural(missed, 'deadline')} missed</Badge>}
        </div>
        {mayEdit && (
          <div class="cluster">
            <button type="button" aria-expanded={isMoving} onClick={() => setMoving(!isMoving)}>
              Move the deadline
            </button>
            <ConfirmButton label="Stop waiting" question="Stop waiting?" act={() => post(`/api/waits/${id}/end`)}>
              Nothing happens at the deadline. An answer that still comes is handled by its purpose.
            </ConfirmButton>
          </div>
        )}
      </div>
      <small>
        At the deadline, {atDeadline ? <a href={nodePage(atDeadline)}>{atDeadline} runs</a> : 'a person is told'}.
      </small>
      {isMoving && (
        <Form class="inline-form" onSubmit={(field) => action.run(() => move(field('dueAt')))}>
          <Field label="New deadline">
            {(control) => <input {...control} name="dueAt" type="datetime-local" required />}
          </Field>
          <button disabled={action.busy}>Move it</button>
        </Form>
      )}
      <Failure problem={action.problem} />
    </li>
  );
}
