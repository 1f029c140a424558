import { messageOf } from '../../../common/errors.js';
import { isObject } from '../../../common/json.js';
import type { Environment } from '../../../mail/servers/secrets.js';
import { withoutSecrets } from '../secrets.js';

/** The request was not sent, or was turned away, for want of a token. So it has had no effect. */
export class NotSignedIn extends Error {}

export function remedyFor(path: string): string {
  return `Have admin connect it under Settings, MCP, or with "meshflow connect ${path}"`;
}

/** An authorization server may echo what it refuses, or give only a code. */
export function causeOf(error: unknown, env: Environment, secrets: (string | undefined)[] = []): string {
  const { errorCode, cause } = Object(error) as { errorCode?: string; cause?: unknown };
  const said = [errorCode, isObject(cause) && cause.code, messageOf(error)].filter(
    (part) => typeof part === 'string' && part,
  );
  const plain = secrets.reduce<string>(
    (text, secret) => (secret ? text.replaceAll(secret, '…') : text),
    said.join(': '),
  );
  return withoutSecrets(plain, env).slice(0, 400).replace(/\.$/, '');
}
