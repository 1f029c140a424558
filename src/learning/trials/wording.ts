// What the command line and the portal both say of a trial.
import { plural } from '../../common/plural.js';
import type { Trial, TrialOutcome } from './reports.js';

export const OUTCOMES: Record<TrialOutcome, string> = {
  handled: 'Handled',
  handedOver: 'Handed over',
  noPurpose: 'No purpose',
  setAside: 'Set aside',
  unknown: 'Not known',
};

export function headlineOf({ tried, counts: { handled }, before }: Trial): string {
  if (tried === 0) return 'No mail was tried.';
  const share = Math.floor((100 * handled) / tried);
  const last = before ? ` Last time it was ${before.handled.toLocaleString('en')}.` : '';
  return `Of ${plural(tried, 'mail')}, the rules would have handled ${handled.toLocaleString('en')} (${share}%).${last}`;
}

export function progressOf({ phase, messages, tried, planned }: Trial): string {
  if (phase === 'gathering') return `Gathering the mail: ${plural(messages, 'message')}`;
  return phase === 'grouping' ? 'Grouping the mail with no purpose' : `Tried ${tried} of ${planned}`;
}

/** What is not in its figures. */
export function remarksOn(trial: Trial): string[] {
  const { status, planned, tried, counts, own, older, limit, duplicates, findings } = trial;
  return [
    counts.handled > 0 && 'Handled does not mean right: read a few beside what people answered.',
    status === 'stopped' && `It was stopped after ${tried} of ${plural(planned, 'mail')}.`,
    own > 0 && `The team's own mail (${plural(own, 'message')}) was not tried.`,
    older > 0 && `${plural(older, 'older message')} did not fit in the limit of ${limit.toLocaleString('en')}.`,
    duplicates > 0 && `${plural(duplicates, 'duplicate')} counted once.`,
    Boolean(findings?.withheld) &&
      `${plural(findings?.withheld ?? 0, 'mail')} used nodes that you may not read, so only the outcome is shown.`,
  ].filter((remark) => remark !== false);
}

export function spanOf(seconds: number): string {
  const minutes = Math.max(1, Math.round(seconds / 60));
  if (minutes < 90) return `${minutes} min`;
  return minutes < 48 * 60 ? `${Math.round(minutes / 60)} h` : `${Math.round(minutes / 1440)} days`;
}

export function answersOf({ findings }: Trial): string | undefined {
  if (!findings?.answered) return undefined;
  const { answered, medianAnswerSeconds: median } = findings;
  return `People answered ${plural(answered, 'mail')}${median === undefined ? '' : `, ${answered > 1 ? 'half of them ' : ''}within ${spanOf(median)}`}.`;
}
