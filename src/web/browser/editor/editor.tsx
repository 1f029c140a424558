import { FlaskConical } from 'lucide-preact';
import type { ComponentChildren, VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { TypeContent } from '../../../mesh/node-type.js';
import type { NodeInput } from '../../../mesh/node.js';
import { joinPath } from '../../../mesh/paths.js';
import { bundledSchema } from '../../../mesh/types/content-schema.js';
import type { Rehearsal } from '../../../hindsight/reports.js';
import { isRule } from '../../../hindsight/rules.js';
import { post, type Problem } from '../api/client.js';
import { useAction } from '../api/use-action.js';
import { useLoad } from '../api/use-load.js';
import { Form } from '../ui/controls.js';
import { Failure, Notice } from '../ui/states.js';
import { faultsOf, inBrief } from './faults.js';
import { NodeFields } from './node-fields.js';
import { SpaceContext } from './path-field.js';
import { RehearsalReport, useRehearsal } from './rehearsal.js';
import { SaveCheckDialog, useSaveCheck } from './save-check.js';
import { useLeaveWarning } from './use-leave-warning.js';
import { UnreadTexts, useUnsaved, type Unsaved } from './use-unsaved.js';

interface Props {
  initial: NodeInput;
  /** The name under which the browser keeps what is typed, and what it keeps with that. */
  keptAs: string;
  origin?: Unsaved['origin'];
  type?: TypeContent;
  isNew?: boolean;
  /** It has been deleted meanwhile, so there is nothing to check a change against. */
  isGone?: boolean;
  /** Fills in what follows from the draft, such as the id of a new node. */
  complete?: (draft: NodeInput) => NodeInput;
  /** `checked` tells what a rule does to reviewed mail. */
  save: (draft: NodeInput, checked?: Rehearsal) => Promise<void>;
  backTo: string;
  /** Stands above the buttons. */
  children?: ComponentChildren;
}

const CHECK_DELAY_MS = 400;

/** A form for a node. The server checks the draft as one types, and can rehearse it before it is saved. */
export function Editor({
  initial,
  keptAs,
  origin,
  type = {},
  isNew,
  isGone,
  complete = (draft) => draft,
  save,
  backTo,
  children,
}: Props): VNode {
  const [unsaved, keep] = useUnsaved(keptAs);
  const typed = unsaved?.node;
  const [wasTakenUp, setTakenUp] = useState(typed !== undefined);
  const [fresh, setFresh] = useState(0);
  // One keystroke may change both the node and its unread texts.
  const latest = useRef(unsaved);
  latest.current = unsaved;
  const change = (fields: Partial<Unsaved>): void =>
    keep((latest.current = { node: initial, ...latest.current, origin, ...fields }));
  const unread = {
    texts: unsaved?.texts,
    set: (field: string, text?: string) => change({ texts: { ...latest.current?.texts, [field]: text } }),
  };
  const [submitted, setSubmitted] = useState<NodeInput>();
  const draft = complete(typed ?? initial);
  const saving = useAction();
  const edits = [{ path: joinPath(draft.namespace, draft.id), fields: { ...draft } }];
  const rehearsal = useRehearsal({ edits });
  const saveCheck = useSaveCheck({
    edits: isRule(draft) ? edits : undefined,
    known: rehearsal.isStale ? undefined : rehearsal.report,
    onReport: rehearsal.show,
    save: submit,
  });
  // A new node's empty fields are no mistake until someone tries to save it.
  const isChecked = isNew ? saving.problem !== undefined : typed !== undefined && !isGone;
  const check = useLoad(
    isChecked ? JSON.stringify(draft) : undefined,
    () => post<{ fault?: Problem }>('/api/check', { node: draft, isNew }),
    { delayMs: CHECK_DELAY_MS },
  );
  const fault = check.data?.fault;
  const faults = faultsOf(fault);
  useLeaveWarning(typed !== undefined);

  const refusal = (submitted === typed ? saving.problem : undefined) ?? rehearsal.problem;

  function submit(checked?: Rehearsal): void {
    setSubmitted(typed);
    saving.run(() => save(draft, checked).then(() => keep(undefined)));
  }
  function drop(): void {
    keep(undefined);
    setTakenUp(false);
    setFresh(fresh + 1);
  }

  return (
    <Form class="stack loose" onSubmit={saveCheck.start}>
      {wasTakenUp && (
        <Notice tone="info">
          These are your unsaved changes from before.{' '}
          <button type="button" class="link" onClick={drop}>
            Drop them
          </button>
        </Notice>
      )}
      <SpaceContext.Provider value={draft.namespace ?? ''}>
        <UnreadTexts.Provider value={unread}>
          <NodeFields
            key={fresh}
            node={draft}
            schema={bundledSchema(type) ?? {}}
            faults={faults}
            onChange={(node) => change({ node })}
          />
        </UnreadTexts.Provider>
      </SpaceContext.Provider>
      {children}
      <RehearsalReport {...rehearsal} />
      <SaveCheckDialog {...saveCheck} />
      <div class="save-bar stack tight">
        <Failure problem={inBrief(fault) ?? refusal} />
        <div class="cluster">
          <button class="primary" disabled={saving.busy || saveCheck.stage?.name === 'estimating'}>
            {isNew ? 'Create' : 'Save'}
          </button>
          {isRule(draft) && (
            <button
              type="button"
              disabled={rehearsal.busy}
              onClick={({ currentTarget }) => currentTarget.form?.reportValidity() && rehearsal.start()}
            >
              <FlaskConical /> Rehearse
            </button>
          )}
          <a class="button quiet" href={backTo} onClick={drop}>
            Cancel
          </a>
          {isRule(draft) && (
            <small class="wide-only">Rehearse runs past mail under your draft, and changes nothing.</small>
          )}
        </div>
      </div>
    </Form>
  );
}
