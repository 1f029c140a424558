import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { latinSlugOf } from '../../../common/slug.js';
import type { Taught } from '../../../desk/teaching-form.js';
import type { RequestedEdit } from '../../../hindsight/reports.js';
import type { MailboxHealth } from '../../../mail/imap/watch-state.js';
import { partitionOf } from '../../../mesh/paths.js';
import { nodePage } from '../addresses.js';
import { post } from '../api/client.js';
import { WithOwnMailboxes } from '../mail/own-mailboxes.js';
import { useAction } from '../api/use-action.js';
import { useKept } from '../api/use-kept.js';
import { useColleagues } from '../run/teamwork.js';
import { Form } from '../ui/controls.js';
import { PageHeader } from '../ui/layout.js';
import { Failure, Notice } from '../ui/states.js';
import { linesOf, SelectField, TextField } from '../ui/text-field.js';
import { FieldList } from './field-list.js';
import { schemaOf, type FieldRow } from './field-rows.js';
import { SaveCheckDialog, useSaveCheck } from './save-check.js';

const BLANK = {
  ...{ mailbox: '', name: '', description: '', examples: '', assignee: '', rows: [] as FieldRow[] },
  reply: 'Thank you for your message. We have registered it as {reference}, and will be in touch.',
};

export function TeachPage(): VNode {
  return (
    <div class="narrow stack loose">
      <PageHeader title="Teach a new kind of request">
        Such mail is then read, filed as a record and answered.
      </PageHeader>
      <WithOwnMailboxes
        lack="There is no mailbox that you may change"
        remedy="Teaching needs the Editor role in a space that has a mailbox."
      >
        {(mailboxes) => <TeachForm mailboxes={mailboxes} />}
      </WithOwnMailboxes>
    </div>
  );
}

/** A new purpose breaks a reviewed mail by drawing it away, whatever its page then does. So any page that answers will do. */
function draftOf(space: string, { name, description, examples }: typeof BLANK): RequestedEdit[] {
  const id = latinSlugOf(name) || 'Request';
  const instructions = `${space}/${id}/Instructions`;
  const content = { description, examples: linesOf(examples), instructions };
  return [
    { path: instructions, fields: { name, nodeType: 'Instructions', content: { steps: [{ reply: 'Thank you.' }] } } },
    { path: `${space}/Purpose/${id.toLowerCase()}`, fields: { name, nodeType: 'Purpose', content } },
  ];
}

function TeachForm({ mailboxes }: { mailboxes: [MailboxHealth, ...MailboxHealth[]] }): VNode {
  const [typed = BLANK, keep] = useKept<typeof BLANK>('teach');
  const [taught, setTaught] = useState<Taught>();
  const action = useAction();
  const { path } = mailboxes.find((mailbox) => mailbox.path === typed.mailbox) ?? mailboxes[0];
  const saveCheck = useSaveCheck({ edits: draftOf(partitionOf(path), typed), save: () => action.run(teach) });
  const colleagues = useColleagues(partitionOf(path));
  const bound = (field: Exclude<keyof typeof BLANK, 'rows'>): { value: string; onInput: (text: string) => void } => ({
    value: typed[field],
    onInput: (text) => keep({ ...typed, [field]: text }),
  });

  async function teach(): Promise<void> {
    const { rows, examples, assignee, ...rest } = typed;
    const json = {
      ...rest,
      mailbox: path,
      examples: linesOf(examples),
      schema: schemaOf(rows),
      assignee: assignee || undefined,
    };
    setTaught(await post<Taught>('/api/purposes', json));
    keep(undefined);
  }
  if (taught) {
    return (
      <Notice tone="good">
        <p>
          Done: the next such mail is filed. <a href="/_try">Try a message</a>, or change what was made:
        </p>
        <ul>
          <li>
            <a href={nodePage(taught.purpose)}>The purpose</a>, whose examples say which mail is meant
          </li>
          <li>
            <a href={nodePage(taught.instructions)}>The page</a> with its steps and its replies
          </li>
          <li>
            <a href={nodePage(taught.type)}>The type</a> of its records
          </li>
        </ul>
      </Notice>
    );
  }
  return (
    <Form onSubmit={saveCheck.start}>
      <SelectField
        label="Mailbox"
        value={path}
        choices={mailboxes.map((one) => [one.path, one.address])}
        onChange={bound('mailbox').onInput}
      />
      <TextField label="What is one such request called?" placeholder="Key request" required {...bound('name')} />
      <TextField
        label="What does the sender want?"
        placeholder="Someone needs a new or a spare key."
        required
        {...bound('description')}
      />
      <TextField
        label="Examples"
        hint="Sentences as senders write them, one to a line. Give five or more, in each language that you get."
        isLong
        required
        {...bound('examples')}
      />
      <FieldList rows={typed.rows} onChange={(rows) => keep({ ...typed, rows })} />
      <TextField
        label="Reply"
        hint="{reference} stands for the record's number, and a field's name in braces for its value."
        isLong
        required
        {...bound('reply')}
      />
      <SelectField
        label="Assign it to"
        value={typed.assignee}
        choices={[['', 'Nobody'], ...colleagues.map(({ id, name }) => [id, name] as const)]}
        onChange={bound('assignee').onInput}
      />
      <SaveCheckDialog {...saveCheck} />
      <Failure problem={action.problem} />
      <div>
        <button class="primary" disabled={action.busy || saveCheck.stage?.name === 'estimating'}>
          Teach it
        </button>
      </div>
    </Form>
  );
}
