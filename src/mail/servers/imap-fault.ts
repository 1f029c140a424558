import { HOUR_MS } from '../../common/durations.js';
import { MeshflowError } from '../../common/errors.js';

/**
 * - `throttled`: the account has asked for too much, so the fault is never one message's.
 * - `busy`: the server expects it to pass. Yahoo also says this, for good, of a single broken message.
 * - `refused`: any other NO or BAD, or an answer without what was asked for.
 * - `lost`: the connection ended or went silent.
 */
export type FaultKind = 'throttled' | 'busy' | 'refused' | 'lost';

export class ImapFault extends MeshflowError {
  constructor(
    readonly kind: FaultKind,
    message: string,
    retryAfterMs?: number,
  ) {
    super('unavailable', message, { retryAfterMs });
  }

  /** Whether the server itself has said that waiting helps. */
  get asksToWait(): boolean {
    return this.kind === 'throttled' || this.kind === 'busy';
  }
}

const THROTTLED =
  /\[(OVERQUOTA|THROTTLED)\]|\bthrottl(ed|ing)\b|rate limit|bandwidth limit|too many \w* ?(connections|requests|commands|logins)/i;
const BUSY =
  /\[(UNAVAILABLE|INUSE|LIMIT)\]|try again later|\b(server|service) (is )?(unavailable|busy)|temporar(y|ily) (\w+ )?(unavailable|failure|error|problem)/i;
/** These name their cause, whatever the text or a folder's name in it says. */
const LASTING = /^\[(AUTHENTICATIONFAILED|AUTHORIZATIONFAILED|NONEXISTENT|TRYCREATE|NOPERM)\]/i;
const BACKOFF = /Backoff Time[:=\s]+(\d+)/i;
const MAX_BACKOFF_MS = HOUR_MS;

/** Reads the text of a NO, BAD or BYE, with its response code in front. */
export function faultIn(answer: string, otherwise: 'refused' | 'lost'): ImapFault {
  if (!LASTING.test(answer)) {
    const backoffMs = Math.min(Number(BACKOFF.exec(answer)?.[1] ?? 0), MAX_BACKOFF_MS);
    if (backoffMs > 0 || THROTTLED.test(answer)) {
      const wait = backoffMs > 0 ? `in ${Math.ceil(backoffMs / 1000)} s` : 'when that ends';
      const problem = `The IMAP server is throttling this account (${answer}). Reading goes on ${wait}.`;
      return new ImapFault('throttled', problem, backoffMs || undefined);
    }
    if (BUSY.test(answer)) return new ImapFault('busy', `The IMAP server asks to try later (${answer}).`);
  }
  const what =
    otherwise === 'lost' ? 'The connection to the IMAP server was lost' : 'The IMAP server refused a command';
  return new ImapFault(otherwise, `${what} (${answer}).`);
}
