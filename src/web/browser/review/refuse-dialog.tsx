import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Card, Verdict } from '../../../review/card.js';
import { humanise } from '../format.js';
import { Dialog, Field, Form } from '../ui/controls.js';

interface Props {
  purposes: Card['purposes'];
  onRefuse: (details: Pick<Verdict, 'purpose' | 'note'>) => void;
  onClose: () => void;
}

export function RefuseDialog({ purposes, onRefuse, onClose }: Props): VNode {
  const [purpose, setPurpose] = useState<string>();
  return (
    <Dialog label="Refuse this run?" onClose={onClose}>
      <Form class="stack padded" onSubmit={(field) => onRefuse({ purpose, note: field('note') || undefined })}>
        <h2>Refuse this run?</h2>
        <p class="muted">What it wrote is undone, and its reply is not sent.</p>
        <Field label="Note" hint="What was wrong? It is kept with the run.">
          {(control) => <input {...control} name="note" maxLength={4000} autocomplete="off" />}
        </Field>
        <Field label="Then" hint={purposes.find(({ id }) => id === purpose)?.description}>
          {(control) => (
            <select {...control} onChange={({ currentTarget }) => setPurpose(currentTarget.value || undefined)}>
              <option value="">A person answers it</option>
              {purposes.map(({ id }) => (
                <option key={id} value={id}>
                  Handle it again as: {humanise(id)}
                </option>
              ))}
            </select>
          )}
        </Field>
        <div class="cluster end">
          <button type="button" onClick={onClose}>
            Back
          </button>
          <button class="danger">Refuse</button>
        </div>
      </Form>
    </Dialog>
  );
}
