import { z } from 'zod';
import { MeshflowError } from '../common/errors.js';
import { namedEntries } from '../common/variables.js';
import type { SnowflakeSettings } from '../tools/snowflake/index.js';
import { listedTables } from '../tools/snowflake/tables.js';

export const mcpCommands = namedEntries(
  z.strictObject({
    command: z.string(),
    args: z.array(z.string()).optional(),
    env: z.record(z.string(), z.string()).optional(),
    cwd: z.string().optional(),
  }),
);

export const snowflakeVariables = z.object({
  SNOWFLAKE_ACCOUNT: z
    .string()
    .regex(/^[\w.-]+$/, 'must be an account identifier, such as myorg-myaccount')
    .optional(),
  SNOWFLAKE_URL: z.url({ protocol: /^https?$/, error: 'must be an http:// or https:// address' }).optional(),
  SNOWFLAKE_TOKEN: z.string().trim().optional(),
  SNOWFLAKE_TOKEN_TYPE: z.enum(['PROGRAMMATIC_ACCESS_TOKEN', 'KEYPAIR_JWT', 'OAUTH']).optional(),
  SNOWFLAKE_WAREHOUSE: z.string().optional(),
  SNOWFLAKE_ROLE: z.string().optional(),
  SNOWFLAKE_TABLES: listedTables.optional(),
  SNOWFLAKE_LEGACY_FUNCTIONS: z.stringbool({ error: 'must be true or false' }).optional(),
});

/** Other programs set SNOWFLAKE_ACCOUNT too, so it is the token that turns the plugin on. */
export function snowflakeSettings(set: z.infer<typeof snowflakeVariables>): SnowflakeSettings | undefined {
  if (!set.SNOWFLAKE_TOKEN) return undefined;
  const host = set.SNOWFLAKE_ACCOUNT && `https://${set.SNOWFLAKE_ACCOUNT.replaceAll('_', '-')}.snowflakecomputing.com`;
  const url = set.SNOWFLAKE_URL ?? host;
  if (!url) throw new MeshflowError('misconfigured', 'SNOWFLAKE_TOKEN needs SNOWFLAKE_ACCOUNT or SNOWFLAKE_URL.');
  return {
    url: new URL(url).origin,
    token: set.SNOWFLAKE_TOKEN,
    tokenType: set.SNOWFLAKE_TOKEN_TYPE,
    warehouse: set.SNOWFLAKE_WAREHOUSE,
    role: set.SNOWFLAKE_ROLE,
    tables: set.SNOWFLAKE_TABLES,
    legacyFunctions: set.SNOWFLAKE_LEGACY_FUNCTIONS,
  };
}
