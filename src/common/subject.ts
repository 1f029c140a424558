const REPLY_WORDS = 're|aw|antw|antwort|rép|rep|réf|ref|res|resp|r|rif|sv|vs|odp|ynt|回复|答复';
const FORWARD_WORDS = 'fw|fwd|wg|tr|rv|enc|doorst|转发';

/** As gateways put before a subject, with or without prefixes around it. */
const EXTERNAL_TAG = String.raw`\[(?:external|extern|externe|externo|ext)\]:?`;

const prefix = (words: string): string => String.raw`(?:${words})\s*(?:\[\d+\]|\(\d+\))?\s*[:：]`;

const ANY_PREFIX = prefix(`${REPLY_WORDS}|${FORWARD_WORDS}`);
const LEAD = new RegExp(String.raw`^(?:(?:${ANY_PREFIX}|${EXTERNAL_TAG})\s*)+`, 'i');
const startsWith = (pattern: string): RegExp => new RegExp(String.raw`^(?:${EXTERNAL_TAG}\s*)?${pattern}`, 'i');
const PREFIXED = startsWith(ANY_PREFIX);
const FORWARDED = startsWith(prefix(FORWARD_WORDS));

export const hasPrefix = (subject = ''): boolean => PREFIXED.test(subject);

export const hasForwardPrefix = (subject = ''): boolean => FORWARDED.test(subject);

export const withoutPrefixes = (subject = ''): string => subject.replace(LEAD, '').trim();

/** What the subjects of one thread have in common. */
export const topicOf = (subject?: string): string => withoutPrefixes(subject).toLowerCase();

export function replySubject(subject = ''): string {
  return /^re:/i.test(subject) ? subject : `Re: ${subject}`.trim();
}
