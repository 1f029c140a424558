import type { Environment } from '../../mail/servers/secrets.js';

export function withoutSecrets(text: string, env: Environment): string {
  return Object.entries(env).reduce(
    (rest, [name, value]) =>
      name.startsWith('MESHFLOW_SECRET_') && value?.trim() ? rest.replaceAll(value.trim(), name) : rest,
    text,
  );
}
