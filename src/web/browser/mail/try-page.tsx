import { Inbox, Play } from 'lucide-preact';
import type { VNode } from 'preact';
import { useLocation } from 'preact-iso/router';
import type { MailboxHealth } from '../../../mail/imap/watch-state.js';
import type { Run } from '../../../runs/run.js';
import { runPage, withQuery } from '../addresses.js';
import { request } from '../api/client.js';
import { useMailboxes } from '../api/lookups.js';
import { useKept } from '../api/use-kept.js';
import { useAction } from '../api/use-action.js';
import { Field, Form } from '../ui/controls.js';
import { FileDrop } from '../ui/file-drop.js';
import { PageHeader } from '../ui/layout.js';
import { Empty, Failure, Loaded, Notice } from '../ui/states.js';
import { composeMessage } from './compose-message.js';

export function TryPage(): VNode {
  return (
    <div class="narrow stack loose">
      <PageHeader title="Try a message">
        It is handled like real mail, and writes real records. You can undo its run afterwards.
      </PageHeader>
      <Loaded from={useMailboxes()}>
        {({ items: [first, ...others] }) =>
          first ? (
            <TryForm mailboxes={[first, ...others]} />
          ) : (
            <Empty icon={Inbox} title="There is no mailbox yet">
              <a href="/_settings/mailboxes">Add one</a>, and come back here.
            </Empty>
          )
        }
      </Loaded>
    </div>
  );
}

function TryForm({ mailboxes }: { mailboxes: [MailboxHealth, ...MailboxHealth[]] }): VNode {
  const { route } = useLocation();
  const [chosen, setChosen] = useKept<string>('try/mailbox');
  const mailbox = mailboxes.find(({ path }) => path === chosen) ?? mailboxes[0];
  const action = useAction();
  function handle(body: Blob): void {
    action.run(async () => {
      const url = withQuery('/api/emails', { mailbox: mailbox.path });
      route(runPage((await request<Run>(url, { body, headers: { 'Content-Type': 'message/rfc822' } })).id));
    });
  }
  return (
    <Form
      onSubmit={(field) =>
        handle(
          composeMessage({ from: field('from'), to: mailbox.address, subject: field('subject'), body: field('body') }),
        )
      }
    >
      <div class="pair">
        <Field label="From" hint="The run sees only this sender's records.">
          {(control) => <input {...control} name="from" type="email" required placeholder="someone@example.com" />}
        </Field>
        <Field label="To">
          {(control) => (
            <select {...control} value={mailbox.path} onChange={({ currentTarget }) => setChosen(currentTarget.value)}>
              {mailboxes.map(({ path, address }) => (
                <option key={path} value={path}>
                  {address}
                </option>
              ))}
            </select>
          )}
        </Field>
      </div>
      <Field label="Subject">{(control) => <input {...control} name="subject" />}</Field>
      <Field label="Message">{(control) => <textarea {...control} class="tall" name="body" required />}</Field>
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
        onFiles={([file]) => file && handle(file)}
      />
    </Form>
  );
}
