import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { NOTICE_KINDS, type NoticeKind, type NoticeWay } from '../../../common/notice-kinds.js';
import type { MeshNode } from '../../../mesh/node.js';
import { nodeApi } from '../addresses.js';
import { request } from '../api/client.js';
import { useMe } from '../api/lookups.js';
import { useAction } from '../api/use-action.js';
import { useGet } from '../api/use-load.js';
import { Field, Form } from '../ui/controls.js';
import { Section } from '../ui/layout.js';
import { Failure, Loaded, Notice } from '../ui/states.js';
import { SelectField } from '../ui/text-field.js';

type Own = MeshNode<{ email?: string; notices?: Partial<Record<NoticeKind, NoticeWay>> }>;

const LABELS: Record<NoticeKind, string> = {
  assigned: 'Assigned to me',
  urgent: 'Urgent',
  approval: 'Waiting for my approval',
  failed: 'Failed or held up',
  overdue: 'Overdue',
  message: 'What a rule tells me',
  autonomy: 'A purpose gains or loses the right to send',
};
const WAYS: [NoticeWay, string][] = [
  ['mail', 'Bell and mail'],
  ['portal', 'Bell only'],
  ['off', 'Not at all'],
];

export function NoticeChoices(): VNode {
  const me = useMe();
  return (
    <Section title="What you are told">
      <Loaded from={useGet<Own>(me && nodeApi(me.userId))}>{(own) => <Choices own={own} />}</Loaded>
    </Section>
  );
}

function Choices({ own: { path, content } }: { own: Own }): VNode {
  const [notices, setNotices] = useState(content?.notices);
  const [isSaved, setSaved] = useState(false);
  const action = useAction();
  async function save(email: string): Promise<void> {
    setSaved(false);
    await request(nodeApi(path), { method: 'PATCH', json: { content: { email: email || null, notices } } });
    setSaved(true);
  }
  return (
    <Form class="narrow stack" onSubmit={(field) => action.run(() => save(field('email')))}>
      <Field
        label="Your email address"
        hint="Notices come from the mailbox that they are about. Without an address, only the bell shows them."
      >
        {(control) => (
          <input {...control} name="email" type="email" defaultValue={content?.email} onInput={() => setSaved(false)} />
        )}
      </Field>
      <div class="pair">
        {NOTICE_KINDS.map((kind) => (
          <SelectField
            key={kind}
            label={LABELS[kind]}
            value={notices?.[kind] ?? 'mail'}
            choices={WAYS}
            onChange={(way) => (setSaved(false), setNotices({ ...notices, [kind]: way }))}
          />
        ))}
      </div>
      <Failure problem={action.problem} />
      {isSaved && <Notice tone="good">Saved.</Notice>}
      <div>
        <button class="primary" disabled={action.busy}>
          Save
        </button>
      </div>
    </Form>
  );
}
