import { MeshflowError } from '../../common/errors.js';

export type Environment = Record<string, string | undefined>;

/** The prefix is checked here as well as in the schema, because an import may store a node that breaks the schema. */
export function readSecret(env: Environment, name: string): string {
  if (!name.startsWith('MESHFLOW_SECRET_')) {
    throw new MeshflowError(
      'misconfigured',
      `${name} cannot hold a secret. Use a name that starts with MESHFLOW_SECRET_.`,
    );
  }
  const value = env[name];
  if (value) return value;
  throw new MeshflowError(
    'misconfigured',
    `${name} is not set. Set it for the server and the workers, and restart them.`,
  );
}
