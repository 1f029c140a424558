import type { VNode } from 'preact';
import { plural } from '../../../common/plural.js';
import type { Decline, Proposal } from '../../../learning/proposals/reports.js';
import { Dialog, Field, Form } from '../ui/controls.js';
import { MailLinks } from '../ui/mail-links.js';

interface AcceptProps {
  proposal: Proposal;
  onAccept: () => void;
  onClose: () => void;
}

export function AcceptDialog({ proposal: { breaks, broken }, onAccept, onClose }: AcceptProps): VNode {
  const question = `Accept an edit that breaks ${plural(breaks, 'reviewed mail')}?`;
  return (
    <Dialog label={question} onClose={onClose}>
      <div class="stack padded">
        <h2>{question}</h2>
        <p class="muted">Today's rules get such mail right, and would then get it wrong.</p>
        <MailLinks lists={[{ label: 'Breaks', mails: broken, count: breaks }]} />
        <div class="cluster end">
          <button type="button" autofocus onClick={onClose}>
            Back
          </button>
          <button type="button" class="danger" onClick={onAccept}>
            Accept anyway
          </button>
        </div>
      </div>
    </Dialog>
  );
}

interface DeclineProps {
  /** The one source to learn nothing from. */
  only?: Proposal['sources'][number];
  onDecline: (details: Decline) => void;
  onClose: () => void;
}

export function DeclineDialog({ only, onDecline, onClose }: DeclineProps): VNode {
  const question = only ? 'Leave this mail out?' : 'Decline this proposal?';
  return (
    <Dialog label={question} onClose={onClose}>
      <Form
        class="stack padded"
        onSubmit={(field) => onDecline({ note: field('note') || undefined, only: only && [only.runId] })}
      >
        <h2>{question}</h2>
        <p class="muted">
          {only ? (
            <>
              The proposal is declined, and nothing is learnt from “<bdi>{only.title}</bdi>”. The other mails may lead
              to a new one.
            </>
          ) : (
            'The rule stays as it is, and these mails lead to no other proposal on the same matter.'
          )}
        </p>
        <Field label="Note" hint="Optional. It is kept with the proposal.">
          {(control) => <input {...control} name="note" maxLength={4000} autocomplete="off" />}
        </Field>
        <div class="cluster end">
          <button type="button" onClick={onClose}>
            Back
          </button>
          <button class="danger">{only ? 'Leave out' : 'Decline'}</button>
        </div>
      </Form>
    </Dialog>
  );
}
