import type { VNode } from 'preact';
import { plural } from '../../../common/plural.js';
import type { Card, CardValue } from '../../../review/card.js';
import { isSameField, judgementAsValue, type Holder } from '../../../review/card-edits.js';
import { nodePage, runPage } from '../addresses.js';
import { typeLabelOf } from '../api/lookups.js';
import { humanise } from '../format.js';
import { Markdown } from '../markdown/markdown.js';
import { Badge } from '../ui/layout.js';
import { Notice } from '../ui/states.js';
import { mayReview } from './queue.js';
import { Sources } from './sources.js';
import type { Edits } from './use-card.js';
import { ValueRow } from './value-row.js';

interface Props {
  card: Card;
  edits: Edits;
  onLight: (words: string[]) => void;
}

/** What the run made of the mail: its records, and each request's other values, judgements and unread rules. */
export function Findings({ card, edits, onLight }: Props): VNode {
  const { run, records, moreRecords, requests } = card;
  const rows = (holder: Holder, values: CardValue[], look = ''): VNode | false =>
    values.length > 0 && (
      <ul class={`value-rows ${look}`}>
        {values.map((value) => (
          <ValueRow
            key={`${card.stamp} ${value.name}`}
            of={value}
            edit={edits.values.find((edit) => isSameField(edit, { holder, name: value.name }))}
            onChange={
              mayReview(run) ? (typed) => edits.setValue({ holder, name: value.name, value: typed }) : undefined
            }
            onLight={onLight}
          />
        ))}
      </ul>
    );
  return (
    <div class="stack">
      {records.map(({ path, name, nodeType, operation, values }) => (
        <section key={path} class="card finding" aria-label={name}>
          <header>
            <Badge>
              {operation === 'create' ? 'New' : 'Changed'}: {typeLabelOf({ nodeType })}
            </Badge>
            <a href={nodePage(path)}>{name}</a>
          </header>
          {rows(path, values)}
        </section>
      ))}
      {moreRecords > 0 && (
        <p class="muted">
          It wrote <a href={runPage(run.id)}>{plural(moreRecords, 'more record')}</a>.
        </p>
      )}
      {requests.map(({ purpose, words, values, judgements, prose, passages, handedOver }, index) => {
        const title = `${requests.length > 1 ? `Request ${index + 1}` : 'Request'}: ${purpose ? humanise(purpose.replaceAll('-', ' ')) : 'No purpose'}`;
        return (
          <section key={index} class="card finding" aria-label={title}>
            <header onMouseEnter={() => onLight(words)} onMouseLeave={() => onLight([])}>
              <h3>{title}</h3>
              {words.length > 0 && <q class="clamped muted">{words.join(' … ')}</q>}
            </header>
            {handedOver && <Notice tone="warn">Needs a person: {handedOver}</Notice>}
            {rows(index, values)}
            {rows(index, judgements.map(judgementAsValue), 'judgements')}
            <Sources title="Sources of the answer" passages={passages.filter(({ isUsed }) => isUsed)} />
            {prose.map(({ path, text }) => (
              <div key={path} class="unread stack tight">
                <small class="muted">
                  No model has read these rules of <a href={nodePage(path)}>{path}</a>. Check that the run kept them.
                </small>
                <div tabIndex={0}>
                  <Markdown text={text} />
                </div>
              </div>
            ))}
          </section>
        );
      })}
    </div>
  );
}
