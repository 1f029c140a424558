// Google's and Microsoft's consent to read and send a mailbox's mail: the OAuth code flow with PKCE.
import { z } from 'zod';
import { MeshflowError } from '../../common/errors.js';
import { requireAdmin, type Caller } from '../../mesh/caller.js';
import type { ConnectionCheck } from '../servers/check-connection.js';
import { microsoftUrlOf, requestGrant, tokenUrlOf } from '../servers/oauth.js';
import { connectMailbox, storedMailbox, type ConnectParts } from './connect.js';
import type { ConsentForm } from './connection-form.js';

export const CONSENT_PATH = '/_consent';
const PATIENCE_MS = 15 * 60_000;

const ASKS = {
  // Google gives a refresh token only when it has shown its consent page.
  google: { scope: 'https://mail.google.com/', access_type: 'offline', prompt: 'consent' },
  microsoft: {
    scope: 'offline_access https://outlook.office.com/IMAP.AccessAsUser.All https://outlook.office.com/SMTP.Send',
    prompt: 'select_account',
  },
};

interface Begun {
  form: ConsentForm;
  verifier: string;
  redirectUri: string;
}

const said = z.string().optional();

/** What a consent page sends the browser back with. */
export const consentAnswerSchema = z.object({ state: z.string(), code: said, error: said, error_description: said });
export type ConsentAnswer = z.infer<typeof consentAnswerSchema>;

/** Gives the provider's page. The form waits in the vault, under the name that comes back as `state`. */
export async function beginConsent(
  parts: ConnectParts,
  caller: Caller,
  form: ConsentForm,
  baseUrl: string,
): Promise<string> {
  await storedMailbox(parts.store, caller, form);
  const { provider, clientId, tenant, consentUrl } = form.oauth;
  const { calculatePKCECodeChallenge, randomPKCECodeVerifier } = await import('openid-client');
  const begun: Begun = { form, verifier: randomPKCECodeVerifier(), redirectUri: baseUrl + CONSENT_PATH };
  const own =
    provider === 'google' ? 'https://accounts.google.com/o/oauth2/v2/auth' : microsoftUrlOf('authorize', tenant);
  const query = new URLSearchParams({
    ...{ ...ASKS[provider], client_id: clientId, response_type: 'code', redirect_uri: begun.redirectUri },
    login_hint: form.imap?.user ?? form.address,
    state: await parts.vault.store(JSON.stringify(begun), new Date(Date.now() + PATIENCE_MS)),
    code_challenge: await calculatePKCECodeChallenge(begun.verifier),
    code_challenge_method: 'S256',
  });
  return `${consentUrl ?? own}?${query.toString()}`;
}

export async function finishConsent(
  parts: ConnectParts,
  caller: Caller,
  answer: ConsentAnswer,
): Promise<ConnectionCheck> {
  requireAdmin(caller, 'connect a mailbox');
  const stored = await parts.vault.take(answer.state);
  if (!stored) throw failed('This consent is older than 15 minutes, or has been used');
  if (!answer.code)
    throw failed(`No consent was given (${(answer.error_description ?? answer.error ?? '').slice(0, 300)})`);
  const { form, verifier, redirectUri } = JSON.parse(stored) as Begun;
  const { consentUrl, ...client } = form.oauth;
  const { refresh_token: refreshToken } = await requestGrant(
    tokenUrlOf(client),
    new URLSearchParams({
      ...{ grant_type: 'authorization_code', code: answer.code, code_verifier: verifier, redirect_uri: redirectUri },
      ...{ client_id: client.clientId, client_secret: client.clientSecret },
    }),
  );
  if (!refreshToken) throw failed('The provider allowed no lasting access');
  return connectMailbox(parts, caller, form, { ...client, refreshToken });
}

function failed(cause: string): MeshflowError {
  return new MeshflowError(
    'invalid_input',
    `${cause}, so nothing was saved. Connect the mailbox again, under Settings.`,
  );
}
