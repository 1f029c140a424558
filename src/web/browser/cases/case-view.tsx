import type { VNode } from 'preact';
import type { ShownCase } from '../../../cases/reports.js';
import { caseApi } from '../addresses.js';
import { post } from '../api/client.js';
import { useRights } from '../api/lookups.js';
import { useAction } from '../api/use-action.js';
import { useKept } from '../api/use-kept.js';
import { useGet } from '../api/use-load.js';
import { LIVE_MS } from '../inbox/run-rows.js';
import { Field, Form } from '../ui/controls.js';
import { Section } from '../ui/layout.js';
import { Failure, Loaded } from '../ui/states.js';
import { TimelineEntry } from './timeline-entry.js';
import { WaitRow } from './wait-row.js';

/** What a case waits for, and all that has happened in it. */
export function CaseView({ path }: { path: string }): VNode {
  const mayEdit = useRights(path)('Update');
  return (
    <Loaded from={useGet<ShownCase>(caseApi(path), { everyMs: LIVE_MS })}>
      {({ timeline, waits }) => (
        <>
          <Section title="Waiting for">
            {waits.length === 0 ? (
              <p class="muted">Nothing.</p>
            ) : (
              <ul class="rows">
                {waits.map((wait) => (
                  <WaitRow key={wait.id} wait={wait} mayEdit={mayEdit} />
                ))}
              </ul>
            )}
          </Section>
          <Section title="Timeline">
            <ol class="rows timeline">
              {timeline.map((entry) => (
                <TimelineEntry key={entry.path ?? `${entry.at} ${entry.text}`} entry={entry} />
              ))}
            </ol>
            {mayEdit && <NoteForm path={path} />}
          </Section>
        </>
      )}
    </Loaded>
  );
}

function NoteForm({ path }: { path: string }): VNode {
  const [text = '', keep] = useKept<string>(`note/${path}`);
  const action = useAction();
  const add = (): Promise<void> => post(`${caseApi(path)}/notes`, { text }).then(() => keep(undefined));
  return (
    <Form onSubmit={() => action.run(add)}>
      <Field label="A note for staff" hint="No party and no model sees it.">
        {(control) => (
          <textarea
            {...control}
            value={text}
            readOnly={action.busy}
            onInput={({ currentTarget }) => keep(currentTarget.value || undefined)}
          />
        )}
      </Field>
      <Failure problem={action.problem} />
      <div>
        <button disabled={action.busy || !text.trim()}>Add the note</button>
      </div>
    </Form>
  );
}
