import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { plural } from '../../../common/plural.js';
import type { Erasure } from '../../../privacy/reports.js';
import { nodePage } from '../addresses.js';
import { post } from '../api/client.js';
import { useAction } from '../api/use-action.js';
import { ConfirmButton, Form } from '../ui/controls.js';
import { Section } from '../ui/layout.js';
import { Failure } from '../ui/states.js';
import { Checkbox, linesOf, TextField } from '../ui/text-field.js';
import { Facts } from '../ui/value.js';

export function Erase(): VNode {
  const [typed, setTyped] = useState({ sender: '', records: false, also: '' });
  const [report, setReport] = useState<Erasure>();
  const action = useAction();
  const erase = async (dryRun: boolean): Promise<void> =>
    setReport(await post<Erasure>('/api/erasures', { ...typed, also: linesOf(typed.also), dryRun }));
  function change(fields: Partial<typeof typed>): void {
    setTyped({ ...typed, ...fields });
    setReport(undefined);
  }
  return (
    <Section title="Erase a person">
      <Form class="narrow stack" onSubmit={() => action.run(() => erase(true))}>
        <fieldset class="stack" disabled={action.busy}>
          <TextField
            label="Their email address"
            required
            value={typed.sender}
            onInput={(sender) => change({ sender })}
          />
          <Checkbox
            label="Also take them out of records, their history and other runs"
            checked={typed.records}
            onChange={(records) => change({ records })}
          />
          {typed.records && (
            <TextField
              label="Further words to take out"
              hint="Such as a phone number or a street, one to a line."
              isLong
              value={typed.also}
              onInput={(also) => change({ also })}
            />
          )}
        </fieldset>
        <Failure problem={action.problem} />
        <div>
          <button disabled={action.busy}>Show what would go</button>
        </div>
      </Form>
      {report && (
        <div class={`attention stack ${report.dryRun ? 'warn' : 'good'}`} role="status">
          <h3>{report.dryRun ? 'This would be erased' : 'This has been erased'}</h3>
          <Facts facts={factsOf(report)} />
          <small>The mail on your IMAP server stays there.</small>
          {report.dryRun && (
            <div>
              <ConfirmButton label="Erase" question={`Erase ${typed.sender}?`} act={() => erase(false)}>
                This cannot be undone.
              </ConfirmButton>
            </div>
          )}
        </div>
      )}
    </Section>
  );
}

function factsOf({
  messages,
  replies,
  runs,
  records,
  otherRuns = 0,
  words = [],
  leftAlone = [],
}: Erasure): [string, VNode | string][] {
  const mail: [string, string] = [
    'Their mail',
    `${plural(messages, 'message')}, ${replies} of ours, ${plural(runs, 'run')}`,
  ];
  if (!records) return [mail];
  const list = (items: { path: string; reason?: string }[]): VNode | string =>
    items.length === 0 ? (
      'None'
    ) : (
      <ul class="values">
        {items.map(({ path, reason }) => (
          <li key={`${path} ${reason}`}>
            <a href={nodePage(path)}>{path}</a> {reason}
          </li>
        ))}
      </ul>
    );
  return [
    mail,
    ['These words', words.join('; ')],
    ['From these records', list(records.map((path) => ({ path })))],
    ['And from', plural(otherRuns, 'other run')],
    ['Left for you to look at', list(leftAlone)],
  ];
}
