import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { plural } from '../../../common/plural.js';
import type { TrialGroup } from '../../../learning/trials/reports.js';
import { nodePage } from '../addresses.js';
import { post } from '../api/client.js';
import { useAction } from '../api/use-action.js';
import { Form } from '../ui/controls.js';
import { Section } from '../ui/layout.js';
import { Failure, Notice } from '../ui/states.js';
import { linesOf, TextField } from '../ui/text-field.js';
import { trialApi } from './upload.js';

export function Groups({ id, groups, ungrouped }: { id: string; groups: TrialGroup[]; ungrouped: number }): VNode {
  return (
    <Section title="Mail with no purpose">
      {groups.map((group, index) => (
        <details key={group.number} class="card padded trial-item" open={index === 0}>
          <summary>
            <strong>{group.draft.name}</strong> <span class="muted">{plural(group.count, 'mail')}</span>
          </summary>
          <div class="side-by-side">
            <div class="stack">
              {group.samples.map(({ id: mail, subject, from, text }) => (
                <p key={mail} class="text">
                  <strong>{subject}</strong> <span class="muted">{from}</span>
                  <br />
                  {text}
                </p>
              ))}
            </div>
            {group.made ? (
              <Notice tone="good">
                It is <a href={nodePage(group.made.purpose)}>a purpose</a> now, and its mail goes to a person.{' '}
                <a href={nodePage(group.made.instructions, { tab: 'edit' })}>Give it steps</a>, and run the trial again.
              </Notice>
            ) : (
              <PurposeForm id={id} group={group} />
            )}
          </div>
        </details>
      ))}
      {ungrouped > 0 && <p class="muted">In none of these groups: {plural(ungrouped, 'mail')}.</p>}
    </Section>
  );
}

function PurposeForm({ id, group: { number, draft } }: { id: string; group: TrialGroup }): VNode {
  const [typed, setTyped] = useState({ ...draft, examples: draft.examples.join('\n') });
  const action = useAction();
  const bound = (field: keyof typeof typed): { value: string; onInput: (text: string) => void } => ({
    value: typed[field],
    onInput: (text) => setTyped({ ...typed, [field]: text }),
  });
  const make = (): Promise<unknown> =>
    post(`${trialApi(id)}/groups/${number}/purpose`, { ...typed, examples: linesOf(typed.examples) });
  return (
    <Form onSubmit={() => action.run(make)}>
      <TextField label="Name" required {...bound('name')} />
      <TextField label="What does the sender want?" required {...bound('description')} />
      <TextField
        label="Examples"
        hint="One to a line. Every sender's run can read them, so leave no name, address or number in them."
        isLong
        required
        {...bound('examples')}
      />
      <Failure problem={action.problem} />
      <div>
        <button class="primary" disabled={action.busy}>
          Make it a purpose
        </button>
      </div>
    </Form>
  );
}
