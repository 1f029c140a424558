import { ArrowDownLeft, ArrowUpRight, Bell, Clock, Pencil, StickyNote } from 'lucide-preact';
import type { VNode } from 'preact';
import type { Entry } from '../../../cases/reports.js';
import type { ReplyStatus } from '../../../mail/email.js';
import { nodePage, runPage } from '../addresses.js';
import { formatMoment } from '../format.js';
import { FileChips } from '../mail/file-chips.js';
import { ReplyBadge } from '../mail/reply-card.js';

const ICONS = {
  Inbound: ArrowDownLeft,
  Outbound: ArrowUpRight,
  mail: ArrowDownLeft,
  change: Pencil,
  note: StickyNote,
  notice: Bell,
  wait: Clock,
};

export function TimelineEntry({ entry }: { entry: Entry }): VNode {
  const { kind, at, text, by, runId, path, direction, status, files = [] } = entry;
  const Icon = ICONS[direction ?? kind];
  const heading = headingOf(entry);
  const href = path ? nodePage(path) : runId && runPage(runId);
  const moment = <time dateTime={at}>{formatMoment(at)}</time>;
  return (
    <li>
      <Icon />
      <div class="stack tight">
        <div class="spread">
          <span class="cluster">
            {heading ? (
              <strong>{heading}</strong>
            ) : (
              <span class="muted">
                {text}
                {by && !runId && ` (${by})`}
              </span>
            )}
            {direction === 'Outbound' && <ReplyBadge of={{ status: status as ReplyStatus }} />}
          </span>
          <small>{href ? <a href={href}>{moment}</a> : moment}</small>
        </div>
        {heading && (
          <p class="text" tabIndex={0}>
            {text.trim()}
          </p>
        )}
        <FileChips paths={files} />
      </div>
    </li>
  );
}

/** Absent for what takes one line. */
function headingOf({ kind, direction, party, address, by }: Entry): string | undefined {
  if (kind === 'mail') return `${direction === 'Inbound' ? 'From' : 'To'} ${party ? `the ${party}, ` : ''}${address}`;
  if (kind === 'note') return `Note by ${by}`;
  return kind === 'notice' ? 'Staff were told' : undefined;
}
