import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { MeshflowError } from '../../common/errors.js';
import { VERSION } from '../../common/version.js';
import type { ListedTable } from './tables.js';

const STATEMENT_SECONDS = 60;
const DEADLINE_MS = 90_000;
const POLL_MS = 500;
const NO_NETWORK_POLICY = '390432';

export interface SnowflakeSettings {
  /** `https://{account}.snowflakecomputing.com` */
  url: string;
  token: string;
  tokenType?: string;
  warehouse?: string;
  role?: string;
  /** Call `SNOWFLAKE.CORTEX.SUMMARIZE` and `SENTIMENT` in place of their `AI_` successors. */
  legacyFunctions?: boolean;
  /** All that the tools may read in the warehouse. */
  tables?: ListedTable[];
}

const bodySchema = z
  .object({
    data: z.array(z.array(z.string().nullable())),
    statementHandle: z.string(),
    code: z.string(),
    message: z.string(),
  })
  .partial();

interface Answer {
  status: number;
  body: z.infer<typeof bodySchema>;
}

export type Row = (string | null)[];

export interface Statement {
  /** With a `?` for each of the `values`. */
  sql: string;
  values: string[];
  /** A UUID. Sent again, it gives the first execution's result. */
  requestId: string;
  signal?: AbortSignal;
}

/** The rows of a small result. The driver is not used, since importing it contacts cloud metadata services. */
export async function selectRows(settings: SnowflakeSettings, statement: Statement): Promise<Row[]> {
  const signal = AbortSignal.any([AbortSignal.timeout(DEADLINE_MS), ...(statement.signal ? [statement.signal] : [])]);
  let handle: string | undefined;
  try {
    let answer = await send(settings, `?requestId=${statement.requestId}&retry=true`, signal, {
      statement: statement.sql,
      bindings: Object.fromEntries(statement.values.map((value, index) => [index + 1, { type: 'TEXT', value }])),
      timeout: STATEMENT_SECONDS,
      warehouse: settings.warehouse,
      role: settings.role,
    });
    while (answer.status === 202 && (handle ??= answer.body.statementHandle)) {
      await sleep(POLL_MS, undefined, { signal });
      answer = await send(settings, `/${encodeURIComponent(handle)}`, signal);
    }
    if (answer.status !== 200 || !answer.body.data) throw errorOf(answer);
    return answer.body.data;
  } catch (error) {
    if (error instanceof MeshflowError) throw error;
    if (signal.aborted && handle) await cancel(settings, handle);
    statement.signal?.throwIfAborted();
    throw new MeshflowError('unavailable', `Snowflake does not answer at ${settings.url}.`, { cause: error });
  }
}

/** At best effort: the statement's own time limit ends it anyway. */
async function cancel(settings: SnowflakeSettings, handle: string): Promise<void> {
  await send(settings, `/${encodeURIComponent(handle)}/cancel`, AbortSignal.timeout(2000), {}).catch(() => undefined);
}

async function send(settings: SnowflakeSettings, path: string, signal: AbortSignal, body?: object): Promise<Answer> {
  const response = await fetch(`${settings.url}/api/v2/statements${path}`, {
    method: body ? 'POST' : 'GET',
    headers: {
      accept: 'application/json',
      authorization: `Bearer ${settings.token}`,
      'content-type': 'application/json',
      'user-agent': `meshflow/${VERSION}`,
      ...(settings.tokenType && { 'x-snowflake-authorization-token-type': settings.tokenType }),
    },
    body: body && JSON.stringify(body),
    signal,
  });
  // A proxy's error page is no JSON, and then the status says all there is.
  const parsed = bodySchema.safeParse(await response.json().catch(() => undefined));
  return { status: response.status, body: parsed.data ?? {} };
}

function errorOf({ status, body }: Answer): MeshflowError {
  const detail = `(HTTP ${status}${body.message ? `: ${body.message}` : ''})`;
  if (status === 429) return new MeshflowError('rate_limited', `Snowflake is limiting the rate of calls ${detail}.`);
  if (status >= 500) return new MeshflowError('unavailable', `Snowflake is not available ${detail}.`);
  if (status === 408)
    return new MeshflowError(
      'too_slow',
      `Snowflake ran out of time ${detail}. Send a shorter text, or take fewer rows.`,
    );
  if (status === 422) return new MeshflowError('invalid_input', `Snowflake could not run the function ${detail}.`);
  if (body.code === NO_NETWORK_POLICY) {
    return new MeshflowError(
      'misconfigured',
      `Snowflake takes an access token only from a user who has a network policy ${detail}. Have its admin run ` +
        'ALTER USER … SET NETWORK_POLICY with one that allows this server, or give the user an authentication policy ' +
        'with PAT_POLICY = (NETWORK_POLICY_EVALUATION = ENFORCED_NOT_REQUIRED).',
    );
  }
  const setting = status === 401 || status === 403 ? 'SNOWFLAKE_TOKEN and SNOWFLAKE_ROLE' : 'SNOWFLAKE_ACCOUNT';
  return new MeshflowError('misconfigured', `Snowflake gave no result ${detail}. Check ${setting}.`);
}
