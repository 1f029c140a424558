// Where the services that speak Chat Completions differ, and how each says so.
import type { ServiceError } from '../service-error.js';

export interface Dialect {
  /** OpenAI's newer models refuse the older name, and some other servers ignore the newer. */
  limitField: 'max_tokens' | 'max_completion_tokens';
  /** The most that the model can write in one turn. */
  maxOutput?: number;
  /** It counts a stream's tokens unasked, and refuses to be asked. */
  withoutStreamOptions?: boolean;
  /** It takes tools only while it does not reason. */
  toolsWithoutReasoning?: boolean;
  /** It refuses patterns, references and alternatives in a tool's schema. */
  plainSchemas?: boolean;
  /** An open model: a format binds it but is not shown to it, and its thinking may stand in its text. */
  isOpenModel?: boolean;
}

const OUTPUT_LIMIT = /(?:at most|cannot exceed) (\d+)(?: completion tokens|\. Please reduce)|max_tokens: \d+ > (\d+)/;

/** The dialect that the refusal asks for, if it asks for another. */
export function dialectAfter({ message, facts }: ServiceError, dialect: Dialect): Dialect | undefined {
  if (![400, 422].includes(facts.status)) return undefined;
  const limit = Number(OUTPUT_LIMIT.exec(message)?.slice(1).join(''));
  if (limit < (dialect.maxOutput ?? Infinity)) return { ...dialect, maxOutput: limit };
  if (/Use 'max_completion_tokens'/i.test(message) && dialect.limitField === 'max_tokens')
    return { ...dialect, limitField: 'max_completion_tokens' };
  if (/(unrecognized|unknown|extra).*max_completion_tokens/i.test(message) && dialect.limitField !== 'max_tokens')
    return { ...dialect, limitField: 'max_tokens' };
  if (/stream_options/.test(message) && !dialect.withoutStreamOptions)
    return { ...dialect, withoutStreamOptions: true };
  if (/set reasoning_effort to 'none'/.test(message) && !dialect.toolsWithoutReasoning)
    return { ...dialect, toolsWithoutReasoning: true };
  return undefined;
}
