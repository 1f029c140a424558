import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Rehearsal } from '../../../hindsight/reports.js';
import { pathKey } from '../../../mesh/paths.js';
import { Notice } from '../ui/states.js';
import { MailLinks } from '../ui/mail-links.js';
import { scoreInWords } from './examples.js';

/** Carries a check from the editor to the page that it leads to. */
const unshown = new Map<string, Rehearsal>();

export function noteSaved(path: string, checked?: Rehearsal): void {
  if (checked?.examples.tried) unshown.set(pathKey(path), checked);
}

/** Says once what the rule that was just saved does to reviewed mail. */
export function SavedNotice({ path }: { path: string }): VNode | null {
  const [report] = useState(unshown.get(pathKey(path)));
  useEffect(() => void unshown.delete(pathKey(path)), []);
  if (!report) return null;
  const { fixed, broken } = report.examples;
  return (
    <Notice tone={report.breaks + report.notComparable.length > 0 ? 'warn' : 'good'}>
      <strong>Saved. {scoreInWords(report)}</strong> {report.truncated && 'Only the pinned and the newest were tried.'}
      <MailLinks
        lists={[
          { label: 'Breaks', mails: broken },
          { label: 'Fixes', mails: fixed },
          { label: 'Not comparable', mails: report.notComparable },
        ]}
      />
    </Notice>
  );
}
