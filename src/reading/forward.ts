import { hasForwardPrefix, hasReplyPrefix, topicOf } from '../common/subject.js';
import { splitQuotes } from './matcher/text/quotes.js';

const MAX_CHARACTERS = 20_000;

/** Who wrote the message that a mail forwards, as its heading gives them. */
export function forwardedAuthorOf({ subject, body }: { subject?: string; body: string }): string | undefined {
  const isForward = hasForwardPrefix(subject);
  const [quote] = splitQuotes(body.slice(0, MAX_CHARACTERS), { topic: topicOf(subject), isForward }).quotes;
  const isForwarded = isForward || (!hasReplyPrefix(subject) && quote?.kind !== 'wrote');
  return isForwarded ? quote?.author : undefined;
}
