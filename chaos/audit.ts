import type { EmailContent } from '../src/mail/email.js';
import type { Hit } from './fleet.js';
import type { Recipients } from './recipients.js';

/** For a sender to store what the SMTP server answered, on a busy machine. */
const NOTING_MS = 3_000;

export interface Evidence {
  /** Of the messages that were delivered to the IMAP server. */
  subjects: string[];
  records: { subject?: string }[];
  emails: Pick<EmailContent, 'direction' | 'subject' | 'status' | 'correspondent'>[];
  smtp: Pick<Recipients, 'sessions' | 'replies'>;
  hits: Hit[];
}

/** Each lists the subjects of the messages that it befell. */
export type Faults = Record<
  'lost' | 'doubledRecords' | 'doubledReplies' | 'unsettledReplies' | 'needlessUnknowns',
  string[]
>;

export function audit(evidence: Evidence): Faults {
  const fates = evidence.subjects.map((subject) => fateOf(subject, evidence));
  const where = (holds: (fate: Fate) => boolean) => fates.filter(holds).map(({ subject }) => subject);
  const isUnknown = ({ replies }: Fate) => replies.some(({ status }) => status === 'Unknown');
  return {
    lost: where((fate) => !fate.stored || !fate.records || (fate.received.length === 0 && !isUnknown(fate))),
    doubledRecords: where(({ stored, records }) => stored > 1 || records > 1),
    doubledReplies: where(({ replies, received }) => replies.length > 1 || received.length > 1),
    unsettledReplies: where(({ replies }) => replies.some(({ status }) => status !== 'Sent' && status !== 'Unknown')),
    needlessUnknowns: where((fate) => isUnknown(fate) && !wasBeingSentAtKill(fate, evidence)),
  };
}

type Fate = ReturnType<typeof fateOf>;

function fateOf(subject: string, { records, emails, smtp }: Evidence) {
  const answers = (mail: { subject?: string }) => mail.subject === `Re: ${subject}`;
  return {
    subject,
    stored: emails.filter((email) => email.subject === subject).length,
    records: records.filter((record) => record.subject === subject).length,
    replies: emails.filter(answers),
    received: smtp.replies.filter(answers),
  };
}

/** Only a worker sends, and only MongoDB keeps the outcome, so no other kill is an excuse. Nor is SIGTERM. */
function wasBeingSentAtKill({ replies }: Fate, { smtp, hits }: Evidence): boolean {
  const kills = hits.filter(({ kind, signal }) => signal === 'SIGKILL' && (kind === 'worker' || kind === 'mongodb'));
  return smtp.sessions
    .filter(({ to }) => to === replies[0]?.correspondent)
    .some(({ start, end }) => kills.some(({ at }) => at >= start && at <= end + NOTING_MS));
}
