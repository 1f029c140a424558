import type { VNode } from 'preact';
import { useLocation } from 'preact-iso/router';
import { useState } from 'preact/hooks';
import { plural } from '../../../common/plural.js';
import { isBookkeeping } from '../../../common/mbox.js';
import { DEFAULT_LIMIT, MAX_DAYS, MAX_LIMIT } from '../../../learning/trials/limits.js';
import type { Trial, TrialHead } from '../../../learning/trials/reports.js';
import type { MailboxHealth } from '../../../mail/imap/watch-state.js';
import { post, type Items } from '../api/client.js';
import { WithOwnMailboxes } from '../mail/own-mailboxes.js';
import { useAction } from '../api/use-action.js';
import { useGet } from '../api/use-load.js';
import { formatMoment, formatSize, humanise } from '../format.js';
import { Field, Form } from '../ui/controls.js';
import { FileDrop } from '../ui/file-drop.js';
import { Badge, PageHeader, Section } from '../ui/layout.js';
import { Failure } from '../ui/states.js';
import { SelectField } from '../ui/text-field.js';
import { trialApi, trialPage, upload } from './upload.js';

export function TrialsPage(): VNode {
  const trials = useGet<Items<TrialHead>>('/api/trials').data?.items ?? [];
  return (
    <div class="narrow stack loose">
      <PageHeader title="Try old mail">
        See what today's rules would have done, beside what people answered. Nothing is written or sent.
      </PageHeader>
      <WithOwnMailboxes
        lack="There is no mailbox that you may change"
        remedy="A trial needs the Editor role on a mailbox."
      >
        {(mailboxes) => <TrialForm mailboxes={mailboxes} />}
      </WithOwnMailboxes>
      {trials.length > 0 && (
        <Section title="Earlier trials">
          {trials.map(({ id, mailbox, days, status, createdAt }) => (
            <p key={id}>
              <a href={trialPage(id)}>
                {formatMoment(createdAt)}: {days ? plural(days, 'day') : 'files'} for {mailbox}
              </a>{' '}
              <Badge>{humanise(status)}</Badge>
            </p>
          ))}
        </Section>
      )}
    </div>
  );
}

function TrialForm({ mailboxes }: { mailboxes: [MailboxHealth, ...MailboxHealth[]] }): VNode {
  const { route } = useLocation();
  const [mailbox, setMailbox] = useState(mailboxes[0].path);
  const [source, setSource] = useState('files');
  const [files, setFiles] = useState<File[]>([]);
  const [sent, setSent] = useState(0);
  const action = useAction();
  const size = files.reduce((sum, file) => sum + file.size, 0);
  const add = (more: File[]): void => setFiles([...files, ...more.filter(({ name }) => !isBookkeeping(name))]);

  async function create(field: (name: string) => string): Promise<void> {
    const days = source === 'days' ? Number(field('days')) : undefined;
    const { id, estimatedCostUsd } = await post<Trial>('/api/trials', { mailbox, days, limit: Number(field('limit')) });
    if (!days) await upload(id, files, setSent);
    // What costs money waits for its estimate to be seen.
    if (estimatedCostUsd === undefined) await post(`${trialApi(id)}/start`);
    route(trialPage(id));
  }
  return (
    <Form onSubmit={(field) => action.run(() => create(field))}>
      <SelectField
        label="Mailbox"
        value={mailbox}
        choices={mailboxes.map((one) => [one.path, one.address])}
        onChange={setMailbox}
      />
      <SelectField
        label="Take the mail from"
        value={source}
        choices={[
          ['files', 'Saved files'],
          ['days', 'The connected mailbox'],
        ]}
        onChange={setSource}
      />
      {source === 'days' ? (
        <Field label="Days" hint="Its folders are only read: nothing is marked or moved.">
          {(control) => (
            <input {...control} name="days" type="number" required min={1} max={MAX_DAYS} defaultValue="30" />
          )}
        </Field>
      ) : (
        <>
          <div class="pair">
            <FileDrop label="Choose mbox, .eml or .msg files" multiple onFiles={add} />
            <FileDrop label="Choose a folder" webkitdirectory onFiles={add} />
          </div>
          <p class="muted" role="status">
            {files.length === 0
              ? 'Include sent mail, to see what people answered.'
              : `${plural(files.length, 'file')}, ${formatSize(size)}`}{' '}
            {files.length > 0 && !action.busy && (
              <button type="button" class="link" onClick={() => setFiles([])}>
                Clear
              </button>
            )}
          </p>
        </>
      )}
      <Field label="The most mails to try" hint={`The newest are taken, up to ${MAX_LIMIT.toLocaleString()}.`}>
        {(control) => (
          <input
            {...control}
            name="limit"
            type="number"
            required
            min={1}
            max={MAX_LIMIT}
            defaultValue={String(DEFAULT_LIMIT)}
          />
        )}
      </Field>
      <Failure problem={action.problem} />
      {action.busy && source === 'files' && (
        <label class="stack tight">
          Sending the files. Keep this page open.
          <progress value={sent} max={size} />
        </label>
      )}
      <div>
        <button class="primary" disabled={action.busy || (source === 'files' && files.length === 0)}>
          Try this mail
        </button>
      </div>
    </Form>
  );
}
