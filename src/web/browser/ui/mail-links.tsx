import type { VNode } from 'preact';
import { runPage } from '../addresses.js';
import { Facts } from './value.js';

const MAX_LISTED = 20;

interface List {
  label: string;
  mails: { runId: string; title: string; fields?: string[] }[];
  /** If there are more than `mails`. */
  count?: number;
}

/** Labelled lists of links to runs. An empty one is left out. */
export function MailLinks({ lists }: { lists: List[] }): VNode | null {
  const filled = lists.filter(({ mails, count = mails.length }) => count > 0);
  return filled.length > 0 ? <Facts facts={filled.map((list) => [list.label, <Links {...list} />])} /> : null;
}

function Links({ mails, count = mails.length }: List): VNode {
  const listed = mails.slice(0, MAX_LISTED);
  return (
    <ul class="values mail-links">
      {listed.map(({ runId, title, fields }) => (
        <li key={runId}>
          <a href={runPage(runId)}>
            <bdi>{title}</bdi>
          </a>
          {fields && <span class="muted"> (wrong: {fields.join(', ')})</span>}
        </li>
      ))}
      {count > listed.length && <li class="muted">{count - listed.length} not shown</li>}
    </ul>
  );
}
