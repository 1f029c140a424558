import type { VNode } from 'preact';
import type { Colleague } from '../../../desk/reports.js';
import { idOf, partitionOf } from '../../../mesh/paths.js';
import type { Run } from '../../../runs/run-schema.js';
import { withQuery } from '../addresses.js';
import { post, type Items } from '../api/client.js';
import { useMe } from '../api/lookups.js';
import { useAction } from '../api/use-action.js';
import { useGet } from '../api/use-load.js';
import { NoteForm } from '../ui/note-form.js';
import { Age, Section } from '../ui/layout.js';
import { Failure } from '../ui/states.js';
import { runApi } from './use-run.js';

export function useColleagues(path: string | undefined): Colleague[] {
  return useGet<Items<Colleague>>(path && withQuery('/api/people', { path })).data?.items ?? [];
}

export function Assignee({ run }: { run: Run }): VNode | null {
  const { id, assignee = '', mayAct, mailbox } = run;
  const me = useMe();
  const colleagues = useColleagues(mayAct ? (run.email ?? run.case ?? (mailbox && partitionOf(mailbox))) : undefined);
  const action = useAction();
  if (colleagues.length === 0) return assignee ? <span>Assigned to {idOf(assignee)}</span> : null;
  const assign = (to: string): void => action.run(() => post(runApi(id, '/assign'), { to: to || null }));
  const choices = new Map([['', 'Nobody'], [assignee, assignee && idOf(assignee)] as const]);
  for (const one of colleagues) choices.set(one.id, one.isGroup ? `${one.name} (group)` : one.name);
  return (
    <div class="cluster assignee">
      <label class="cluster">
        Assigned to
        <select value={assignee} disabled={action.busy} onChange={({ currentTarget }) => assign(currentTarget.value)}>
          {[...choices].map(([value, name]) => (
            <option key={value} value={value}>
              {name || 'Nobody'}
            </option>
          ))}
        </select>
      </label>
      {me && assignee !== me.userId && (
        <button type="button" class="link" onClick={() => assign(me.userId)}>
          Take it
        </button>
      )}
      <Failure problem={action.problem} />
    </div>
  );
}

export function Notes({ run }: { run: Run }): VNode | null {
  if (!run.mayAct && !run.notes?.length) return null;
  return (
    <Section title="Notes">
      <NoteRows run={run} />
      {run.mayAct && <NoteForm url={runApi(run.id, '/notes')} />}
    </Section>
  );
}

/** Those of the whole conversation. */
export function NoteRows({ run }: { run: Run }): VNode | null {
  const { thread, email } = run;
  const others = useGet<Items<Run>>(email && thread && withQuery('/api/runs', { thread })).data?.items ?? [];
  const notes = [run, ...others.filter(({ id }) => id !== run.id)]
    .flatMap((one) => one.notes ?? [])
    .sort((one, other) => one.at.localeCompare(other.at));
  if (notes.length === 0) return null;
  return (
    <ul class="rows">
      {notes.map(({ by, at, text }) => (
        <li key={`${at} ${by}`} class="padded">
          <small class="muted">
            Note by {by}, <Age of={at} />
          </small>
          <p class="text">{text}</p>
        </li>
      ))}
    </ul>
  );
}
