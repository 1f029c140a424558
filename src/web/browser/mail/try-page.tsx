import { Play } from 'lucide-preact';
import type { VNode } from 'preact';
import { useLocation } from 'preact-iso/router';
import type { MailboxHealth } from '../../../mail/imap/watch-state.js';
import type { Run } from '../../../runs/run-schema.js';
import { runPage, withQuery } from '../addresses.js';
import { problemOf, request } from '../api/client.js';
import { WithOwnMailboxes } from './own-mailboxes.js';
import { useKept } from '../api/use-kept.js';
import { useAction } from '../api/use-action.js';
import { Field, Form } from '../ui/controls.js';
import { FileDrop } from '../ui/file-drop.js';
import { PageHeader } from '../ui/layout.js';
import { Failure, Notice } from '../ui/states.js';
import { SelectField, TextField } from '../ui/text-field.js';
import { composeMessage, type Letter } from './compose-message.js';
import { readPasted } from './pasted.js';

export function TryPage(): VNode {
  return (
    <div class="narrow stack loose">
      <PageHeader title="Try a message">
        It is handled like real mail, and writes real records. You can undo its run afterwards.
      </PageHeader>
      <WithOwnMailboxes
        lack="There is no mailbox that you may post to"
        remedy="That needs the Editor role in a space that has one."
      >
        {(mailboxes) => <TryForm mailboxes={mailboxes} />}
      </WithOwnMailboxes>
    </div>
  );
}

function TryForm({ mailboxes }: { mailboxes: [MailboxHealth, ...MailboxHealth[]] }): VNode {
  const { route } = useLocation();
  const [chosen, setChosen] = useKept<string>('try/mailbox');
  const mailbox = mailboxes.find(({ path }) => path === chosen) ?? mailboxes[0];
  const action = useAction();
  const [typed = {}, keep] = useKept<Partial<Letter>>('try/letter');
  const { from = '', subject = '', body = '', day } = typed;
  const source = readPasted(body)?.source;
  const post = (raw: Blob, path?: string): Promise<Run> =>
    request(withQuery('/api/emails', { mailbox: path }), { body: raw, headers: { 'Content-Type': 'message/rfc822' } });

  /** A whole message goes to the mailbox that it is addressed to, and otherwise to the chosen one. */
  const postWhole = (raw: Blob): Promise<Run> =>
    post(raw).catch((error: unknown) => {
      if (problemOf(error).code !== 'invalid_input') throw error;
      return post(raw, mailbox.path);
    });

  async function submit(): Promise<void> {
    if (!source && !from.includes('@')) throw new Error('From needs an address, such as Ann Lee <ann@example.com>.');
    const run = await (source
      ? postWhole(new Blob([source]))
      : post(composeMessage({ from, subject, body, day, to: mailbox.address }), mailbox.path));
    keep(undefined);
    route(runPage(run.id));
  }

  /** Headers as a mail program shows them go into their fields, where the person sees what was made of them. */
  function takeBody(text: string): void {
    const pasted = text.length > body.length + 1 || body === '' ? readPasted(text) : undefined;
    if (!pasted || pasted.source) return keep({ ...typed, body: text });
    const date = new Date(/\p{L}{3}|\d{4}-/u.test(pasted.date ?? '') ? (pasted.date?.replace(' at ', ' ') ?? '') : NaN);
    const read = Number.isNaN(date.getTime()) ? '' : date.toLocaleDateString('sv');
    keep({ from: pasted.from, subject: pasted.subject ?? subject, body: pasted.body, day: pasted.date && read });
    setChosen(
      mailboxes.find(({ address }) => pasted.to?.toLowerCase().includes(address.toLowerCase()))?.path ?? chosen,
    );
  }

  return (
    <Form onSubmit={() => action.run(submit)}>
      <div class="pair">
        {!source && (
          <TextField
            label="From"
            hint="The run sees only this sender's records."
            required
            placeholder="Ann Lee <ann@example.com>"
            value={from}
            onInput={(text) => keep({ ...typed, from: text })}
          />
        )}
        <SelectField
          label="To"
          hint={source && 'Unless the message names another of these.'}
          value={mailbox.path}
          choices={mailboxes.map(({ path, address }) => [path, address])}
          onChange={setChosen}
        />
        {day !== undefined && (
          <Field label="Sent on" hint="Words such as “yesterday” count from this day.">
            {(control) => (
              <input
                {...control}
                type="date"
                required
                value={day}
                onInput={({ currentTarget }) => keep({ ...typed, day: currentTarget.value })}
              />
            )}
          </Field>
        )}
      </div>
      {!source && <TextField label="Subject" value={subject} onInput={(text) => keep({ ...typed, subject: text })} />}
      <Field
        label="Message"
        hint={
          source
            ? 'This is the source of a whole message, and is taken with its own headers.'
            : 'Type it, or paste a mail with its headers.'
        }
      >
        {(control) => (
          <textarea
            {...control}
            class="tall"
            required
            value={body}
            onInput={({ currentTarget }) => takeBody(currentTarget.value)}
          />
        )}
      </Field>
      {mailbox.replies === 'send' && (
        <Notice tone="warn">This mailbox sends its replies by itself, so the sender will get a real one.</Notice>
      )}
      <Failure problem={action.problem} />
      <div>
        <button class="primary" disabled={action.busy}>
          <Play /> Run it
        </button>
      </div>
      <FileDrop
        label="Or drop an .eml file here, or choose one"
        accept=".eml,message/rfc822"
        onFiles={([file]) => file && action.run(async () => route(runPage((await postWhole(file)).id)))}
      />
    </Form>
  );
}
