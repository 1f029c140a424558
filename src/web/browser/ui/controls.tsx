import { Check, Copy } from 'lucide-preact';
import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useId, useRef, useState } from 'preact/hooks';
import { useAction } from '../api/use-action.js';
import { Failure } from './states.js';

export interface ControlProps {
  id: string;
  'aria-describedby'?: string;
  'aria-invalid': boolean;
}

interface FieldProps {
  label: string;
  hint?: string;
  fault?: string | string[];
  isRequired?: boolean;
  children: (control: ControlProps) => ComponentChildren;
}

/** Ties a control to its label, and to its fault or hint. */
export function Field({ label, hint, fault, isRequired, children }: FieldProps): VNode {
  const id = useId();
  const note = fault ?? hint;
  return (
    <div class="field">
      <div>
        <label for={id}>{label}</label> {isRequired && <small>required</small>}
      </div>
      {children({ id, 'aria-describedby': note && `${id}-note`, 'aria-invalid': fault !== undefined })}
      {Array.isArray(note) && (
        <div id={`${id}-note`} role="alert">
          <ul class="fault faults">
            {note.map((line) => (
              <li key={line}>{line}</li>
            ))}
          </ul>
        </div>
      )}
      {note && !Array.isArray(note) && (
        <small id={`${id}-note`} class={fault && 'fault'} role={fault ? 'alert' : undefined}>
          {note}
        </small>
      )}
    </div>
  );
}

interface FormProps {
  class?: string;
  onSubmit: (field: (name: string) => string, form: HTMLFormElement) => void;
  children: ComponentChildren;
}

export function Form({ onSubmit, children, ...rest }: FormProps): VNode {
  return (
    <form
      class="stack"
      {...rest}
      onSubmit={(event) => {
        event.preventDefault();
        const values = new FormData(event.currentTarget);
        onSubmit((name) => (values.get(name) as string | null)?.trim() ?? '', event.currentTarget);
      }}
    >
      {children}
    </form>
  );
}

/** Open for as long as it is drawn. The browser keeps the focus inside, and gives it back afterwards. */
export function Dialog({
  label,
  onClose,
  children,
}: {
  label: string;
  onClose: () => void;
  children: ComponentChildren;
}): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog
      ref={dialog}
      aria-label={label}
      onClose={onClose}
      onClick={({ target }) => target === dialog.current && dialog.current?.close()}
    >
      <div>{children}</div>
    </dialog>
  );
}

interface ConfirmProps {
  label: string;
  question: string;
  isQuiet?: boolean;
  act: () => Promise<unknown>;
  /** Says what will happen. */
  children: ComponentChildren;
}

/** A button for what is hard to take back. */
export function ConfirmButton({ label, question, isQuiet, act, children }: ConfirmProps): VNode {
  const [isAsking, setAsking] = useState(false);
  const action = useAction();
  return (
    <>
      <button type="button" class={isQuiet ? 'quiet' : undefined} onClick={() => setAsking(true)}>
        {label}
      </button>
      {isAsking && (
        <Dialog label={question} onClose={() => setAsking(false)}>
          <form method="dialog" class="stack padded">
            <h2>{question}</h2>
            <p class="muted">{children}</p>
            <Failure problem={action.problem} />
            <div class="cluster end">
              <button>Back</button>
              <button
                type="button"
                class="danger"
                disabled={action.busy}
                onClick={() => action.run(() => act().then(() => setAsking(false)))}
              >
                {label}
              </button>
            </div>
          </form>
        </Dialog>
      )}
    </>
  );
}

export function Copyable({ label, text }: { label: string; text: string }): VNode {
  const [copied, setCopied] = useState<string>();
  return (
    <Field label={label}>
      {(control) => (
        <div class="copyable">
          <input
            {...control}
            class="mono"
            readOnly
            value={text}
            onFocus={({ currentTarget }) => currentTarget.select()}
          />
          {window.isSecureContext && (
            <button type="button" onClick={() => void navigator.clipboard.writeText(text).then(() => setCopied(text))}>
              {copied === text ? <Check /> : <Copy />} Copy
            </button>
          )}
        </div>
      )}
    </Field>
  );
}
