import { z } from 'zod';
import type { Budget } from '../agents/agent.js';
import { MeshflowError } from '../common/errors.js';
import { webAddress } from '../common/variables.js';
import type { OidcSettings } from '../http/services.js';
import type { McpCommand } from '../mcp/outside/index.js';
import { Providers } from '../providers/providers.js';
import { modelSettings, modelVariables, PROVIDER_VARIABLES } from '../providers/settings.js';
import type { SnowflakeSettings } from '../tools/snowflake/index.js';
import { mcpCommands, snowflakeSettings, snowflakeVariables } from './tool-settings.js';

export type Environment = Record<string, string | undefined>;

const text = z.string().optional();
const count = z.coerce.number({ error: 'must be a number' }).int('must be a whole number').min(1, 'must be 1 or more');
const amount = z.coerce.number({ error: 'must be a number' }).positive('must be more than 0');
const portError = 'must be a port number from 0 to 65535';

const port = z.coerce.number({ error: portError }).int(portError).min(0, portError).max(65535, portError);

const variables = z.object({
  MONGODB_URI: z
    .string()
    .regex(/^mongodb(\+srv)?:\/\//, 'must start with mongodb:// or mongodb+srv://')
    .optional(),
  MESHFLOW_DATABASE: z
    .string()
    .regex(/^[\w-]{1,63}$/, 'must be at most 63 letters, digits, dashes and underscores')
    .optional(),

  TEMPORAL_ADDRESS: z
    .string()
    .regex(/^[^/\s]+$/, 'must be HOST:PORT, with no scheme')
    .optional(),
  TEMPORAL_NAMESPACE: z.string().default('default'),
  TEMPORAL_TASK_QUEUE: z.string().default('meshflow'),
  TEMPORAL_API_KEY: text,
  TEMPORAL_TLS: z.stringbool({ error: 'must be true or false' }).optional(),
  TEMPORAL_TLS_CLIENT_CERT_PATH: text,
  TEMPORAL_TLS_CLIENT_KEY_PATH: text,
  TEMPORAL_TLS_SERVER_CA_CERT_PATH: text,
  TEMPORAL_TLS_SERVER_NAME: text,
  TEMPORAL_UI_URL: webAddress,

  ...modelVariables.shape,
  MESHFLOW_BUDGET_USD: amount.default(5),
  MESHFLOW_DAILY_BUDGET_USD: amount.default(50),
  MESHFLOW_LEARNING_BUDGET_USD: amount.default(5),
  MESHFLOW_BUDGET_TOKENS: count.optional(),
  MESHFLOW_HELD_UP_MINUTES: amount.default(15),
  MESHFLOW_COMPACT_AT_TOKENS: count.default(200_000),

  MESHFLOW_MCP_COMMANDS: mcpCommands,
  ...snowflakeVariables.shape,

  MESHFLOW_ADMIN_TOKEN: z.string().min(24, 'must be 24 characters or more').optional(),
  MESHFLOW_ENCRYPTION_KEY: z.string().min(32, 'must be 32 characters or more').optional(),
  MESHFLOW_OIDC_ISSUER: z.url({ protocol: /^https?$/, error: 'must be an https:// address' }).optional(),
  MESHFLOW_OIDC_CLIENT_ID: text,
  MESHFLOW_OIDC_CLIENT_SECRET: text,
  MESHFLOW_OIDC_SCOPES: z.string().default('openid email profile'),
  MESHFLOW_OIDC_GROUPS_CLAIM: z.string().default('groups'),
  MESHFLOW_BASE_URL: webAddress,
  MESHFLOW_HOST: z.string().default('127.0.0.1'),
  MESHFLOW_PORT: port.optional(),
  MESHFLOW_RATE_LIMIT: count.default(60_000),
  MESHFLOW_WORKER_SLOTS: count.default(200),
  MESHFLOW_SHUTDOWN_SECONDS: count.default(10),
  MESHFLOW_RESTORED_AT: z.iso
    .datetime({ offset: true, error: 'must be a time such as 2027-01-31T18:00:00Z' })
    .optional(),
  MESHFLOW_LOG_LEVEL: z.enum(['debug', 'info', 'warn', 'error', 'silent']).optional(),
});
type Variables = z.infer<typeof variables>;

export const SETTING_NAMES = [...Object.keys(variables.shape), ...PROVIDER_VARIABLES];

export interface TemporalSettings {
  address?: string;
  namespace: string;
  taskQueue: string;
  apiKey?: string;
  /** Unset, TLS is on when there is an API key or a certificate. */
  tls?: boolean;
  tlsCertPath?: string;
  tlsKeyPath?: string;
  tlsCaPath?: string;
  tlsServerName?: string;
  uiUrl?: string;
}

export interface Settings {
  mongodbUri?: string;
  /** Beats the database that the URI names. */
  database?: string;
  temporal: TemporalSettings;
  /** Filled in by `up`. */
  dataFolder?: string;
  adminToken?: string;
  /** For the secrets that are typed into the portal. `up` keeps one in the data folder. */
  encryptionKey?: string;
  oidc?: OidcSettings;
  /** The address that people use, if one is set. */
  publicUrl?: string;
  /** For links made outside a request: `publicUrl`, or else the address that the process fills in as it starts. */
  baseUrl?: string;
  host: string;
  /** 0 takes any free port. */
  port?: number;
  requestsPerMinute: number;
  providers: Providers;
  snowflake?: SnowflakeSettings;
  /** The programs that an `McpServer` node may name. */
  mcpCommands: Record<string, McpCommand>;
  defaultBudget: Budget;
  /** What a mailbox may spend in a day, unless it says otherwise. */
  dailyBudgetUsd: number;
  /** What wording and rehearsing proposals may cost in a day. */
  learningBudgetUsd: number;
  /** How long a run may stand still before a person is told. */
  heldUpMinutes: number;
  compactAtTokens: number;
  /** How many activities one worker runs at once. */
  workerSlots: number;
  /** How long work in hand may take to finish when a process is told to stop. */
  shutdownSeconds: number;
  /** When work began again on a database from a backup. */
  restoredAt?: Date;
  logLevel?: Variables['MESHFLOW_LOG_LEVEL'];
  /** The raw environment, where the `MESHFLOW_SECRET_*` values that nodes name are looked up. */
  env: Environment;
}

/** An empty variable counts as unset, since Compose files and `.env` templates leave many so. */
export function readSettings(env: Environment): Settings {
  const given = Object.fromEntries(Object.entries(env).filter(([, value]) => value?.trim())) as Record<string, string>;
  const parsed = variables.safeParse(given);
  if (!parsed.success) {
    const faults = parsed.error.issues.map((issue) => `${issue.path.join('.')}: ${issue.message}`);
    throw new MeshflowError(
      'misconfigured',
      `Correct these settings in the environment or .env:\n${faults.join('\n')}`,
    );
  }
  const set = parsed.data;
  return {
    mongodbUri: set.MONGODB_URI,
    database: set.MESHFLOW_DATABASE,
    temporal: temporalSettings(set),
    adminToken: set.MESHFLOW_ADMIN_TOKEN,
    encryptionKey: set.MESHFLOW_ENCRYPTION_KEY,
    oidc: oidcSettings(set),
    publicUrl: set.MESHFLOW_BASE_URL,
    baseUrl: set.MESHFLOW_BASE_URL,
    host: set.MESHFLOW_HOST,
    port: set.MESHFLOW_PORT,
    requestsPerMinute: set.MESHFLOW_RATE_LIMIT,
    providers: new Providers(modelSettings(set, given)),
    snowflake: snowflakeSettings(set),
    mcpCommands: set.MESHFLOW_MCP_COMMANDS ?? {},
    defaultBudget: { costUsd: set.MESHFLOW_BUDGET_USD, tokens: set.MESHFLOW_BUDGET_TOKENS },
    dailyBudgetUsd: set.MESHFLOW_DAILY_BUDGET_USD,
    learningBudgetUsd: set.MESHFLOW_LEARNING_BUDGET_USD,
    heldUpMinutes: set.MESHFLOW_HELD_UP_MINUTES,
    compactAtTokens: set.MESHFLOW_COMPACT_AT_TOKENS,
    workerSlots: set.MESHFLOW_WORKER_SLOTS,
    shutdownSeconds: set.MESHFLOW_SHUTDOWN_SECONDS,
    restoredAt: set.MESHFLOW_RESTORED_AT ? new Date(set.MESHFLOW_RESTORED_AT) : undefined,
    logLevel: set.MESHFLOW_LOG_LEVEL,
    env,
  };
}

function temporalSettings(set: Variables): TemporalSettings {
  if (!set.TEMPORAL_TLS_CLIENT_CERT_PATH !== !set.TEMPORAL_TLS_CLIENT_KEY_PATH) {
    throw new MeshflowError(
      'misconfigured',
      'Set both TEMPORAL_TLS_CLIENT_CERT_PATH and TEMPORAL_TLS_CLIENT_KEY_PATH, or neither.',
    );
  }
  return {
    address: set.TEMPORAL_ADDRESS,
    namespace: set.TEMPORAL_NAMESPACE,
    taskQueue: set.TEMPORAL_TASK_QUEUE,
    apiKey: set.TEMPORAL_API_KEY,
    tls: set.TEMPORAL_TLS,
    tlsCertPath: set.TEMPORAL_TLS_CLIENT_CERT_PATH,
    tlsKeyPath: set.TEMPORAL_TLS_CLIENT_KEY_PATH,
    tlsCaPath: set.TEMPORAL_TLS_SERVER_CA_CERT_PATH,
    tlsServerName: set.TEMPORAL_TLS_SERVER_NAME,
    uiUrl: set.TEMPORAL_UI_URL,
  };
}

function oidcSettings(set: Variables): Settings['oidc'] {
  const {
    MESHFLOW_OIDC_ISSUER: issuer,
    MESHFLOW_OIDC_CLIENT_ID: clientId,
    MESHFLOW_OIDC_CLIENT_SECRET: clientSecret,
  } = set;
  if (!issuer && !clientId) return undefined;
  if (!issuer || !clientId)
    throw new MeshflowError('misconfigured', 'Set both MESHFLOW_OIDC_ISSUER and MESHFLOW_OIDC_CLIENT_ID, or neither.');
  return {
    issuer,
    clientId,
    clientSecret,
    scopes: set.MESHFLOW_OIDC_SCOPES,
    groupsClaim: set.MESHFLOW_OIDC_GROUPS_CLAIM,
  };
}
