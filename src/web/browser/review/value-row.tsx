import { Paperclip } from 'lucide-preact';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { idOf, parentOf } from '../../../mesh/paths.js';
import type { ShownValue } from '../../../review/card-edits.js';
import type { ValueSource } from '../../../runs/value-source.js';
import { fileApi, nodePage } from '../addresses.js';
import { PlainField, plainKindOf } from '../editor/plain-field.js';
import { humanise } from '../format.js';
import { Badge } from '../ui/layout.js';
import { Value } from '../ui/value.js';

/** A longer text gets a box that grows, so that all of it shows. */
const LONGEST_LINE = 20;

const SETTERS: Partial<Record<ValueSource['kind'], string>> = {
  judged: 'Judged',
  rule: 'Set by a rule',
  agent: 'Set by the agent',
  person: 'Set by a person',
  mesh: 'Set automatically',
};

interface Props {
  of: ShownValue;
  edit?: { value: unknown };
  /** Absent once the run is settled. */
  onChange?: (value: unknown) => void;
  onLight: (words: string[]) => void;
}

/** One value, beside where it came from. */
export function ValueRow({ of: shown, edit, onChange, onLight }: Props): VNode {
  const { name, value, before, source, schema, isGuess } = shown;
  const title = shown.title === name ? humanise(name.split('.').at(-1) ?? name) : shown.title;
  const [resets, setResets] = useState(0);
  const kind = schema && onChange && plainKindOf(schema, value);
  const isLong = kind === 'line' && typeof value === 'string' && value.length > LONGEST_LINE;
  const light = (): void => onLight(source?.words && !source.file ? [source.words] : []);
  function reset(): void {
    onChange?.(value ?? null);
    setResets(resets + 1);
  }
  return (
    <li
      class={`value-row ${edit ? 'info' : isGuess || source?.kind === 'worked-out' ? 'warn' : ''}`}
      onMouseEnter={light}
      onMouseLeave={() => onLight([])}
      onFocusIn={light}
      onFocusOut={() => onLight([])}
    >
      {kind ? (
        <PlainField
          key={resets}
          kind={isLong ? 'text' : kind}
          label={title}
          schema={schema}
          place={name}
          faults={new Map()}
          value={edit ? edit.value : value}
          onChange={(typed) => onChange(typed ?? null)}
        />
      ) : (
        <div class="field">
          <div>{title}</div>
          <div class="fixed">
            <Value of={edit ? edit.value : value} />
          </div>
        </div>
      )}
      <small class="origin">
        {edit && (
          <span>
            Changed from <Value of={value} />{' '}
            {onChange && (
              <button type="button" class="link" aria-label={`Undo the change of ${title}`} onClick={reset}>
                Undo
              </button>
            )}
          </span>
        )}
        {isGuess && <Badge tone="warn">Guessed without a model</Badge>}
        {source
          ? (!isGuess || source.words) && <Origin of={source} />
          : value === undefined && !edit && <span>Missing</span>}
        {before !== undefined && (
          <span>
            Was <Value of={before} />
          </span>
        )}
      </small>
    </li>
  );
}

function Origin({ of: { kind, words, file, page } }: { of: ValueSource }): VNode {
  return (
    <>
      {kind === 'worked-out' && <Badge tone="warn">Worked out</Badge>}
      {page && !words ? (
        <span>
          Set by{' '}
          <a href={nodePage(page)} title={page}>
            {[idOf(parentOf(page)), idOf(page)].filter(Boolean).join('/')}
          </a>
        </span>
      ) : (
        !words && SETTERS[kind]
      )}
      {words && <q class="clamped">{words}</q>}
      {file && (
        <a href={fileApi(file)} target="_blank">
          <Paperclip /> {idOf(file)}
        </a>
      )}
    </>
  );
}
