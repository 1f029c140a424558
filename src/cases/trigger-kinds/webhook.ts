import { z } from 'zod';
import { secretName } from '../../common/variables.js';
import { readSecret } from '../../mail/servers/secrets.js';
import type { TriggerKind } from './kind.js';

const schema = z.strictObject({ secretEnv: secretName });

/** `../webhooks.ts` starts its runs. */
export const webhook: TriggerKind<typeof schema> = {
  schema,
  needsAdmin: true,
  needsNoPage: true,
  checkReady: ({ secretEnv }, { env }) => void readSecret(env, secretEnv),
};
