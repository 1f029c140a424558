import { Webhook } from 'standardwebhooks';
import { headersOf } from '../agents/servers.js';
import { MeshflowError } from '../common/errors.js';
import type { JsonObject } from '../common/json.js';
import { type Environment, readSecret } from '../mail/servers/secrets.js';
import { compileValidator } from '../mesh/types/validator.js';
import type { ConnectionContent, Operation } from './connection-type.js';

export interface Asked {
  connection: ConnectionContent;
  operation: Operation;
  input: JsonObject;
  /** The same on every attempt. */
  key: string;
}

/** Throws a refusal for arguments that do not fit. None can lead it out of `baseUrl`, and it follows no redirect. */
export function requestOf({ connection, operation, input, key }: Asked, env: Environment): Request {
  const { method, path, input: schema, signWith = connection.signWith } = operation;
  const [fault] = schema ? compileValidator(schema)(input) : [];
  if (fault) throw new MeshflowError('invalid_input', `The arguments do not fit: ${fault.message}.`);

  const rest = new Map(Object.entries(input));
  const filled = path.replace(/\{(\w+)\}/g, (_, name: string) => {
    const value = input[name];
    rest.delete(name);
    // A server may decode a segment before it resolves the dots in it.
    if (['string', 'number'].includes(typeof value) && !/^$|(?:^|[/\\])\.\.?(?:[/\\]|$)/.test(String(value)))
      return encodeURIComponent(String(value));
    throw new MeshflowError('invalid_input', `The argument ${name} must be a text or a number that names one thing.`);
  });
  const url = new URL(connection.baseUrl);
  const [own = '', query] = filled.split('?');
  url.pathname = url.pathname.replace(/\/$/, '') + own;
  for (const [name, value] of new URLSearchParams(query)) url.searchParams.append(name, value);

  const hasBody = method !== 'GET' && method !== 'DELETE';
  const body = hasBody ? JSON.stringify(Object.fromEntries(rest)) : undefined;
  for (const [name, values] of hasBody ? [] : rest) {
    if (url.searchParams.has(name))
      throw new MeshflowError('invalid_input', `${name} is fixed by the operation. Leave it out.`);
    for (const value of [values].flat())
      url.searchParams.append(name, typeof value === 'string' ? value : JSON.stringify(value));
  }

  const headers = new Headers({
    accept: 'application/json',
    'idempotency-key': key,
    ...(hasBody && { 'content-type': 'application/json' }),
  });
  for (const [name, value] of Object.entries(headersOf(connection, env))) headers.set(name, value);
  if (signWith) {
    const now = new Date();
    headers.set('webhook-id', key);
    headers.set('webhook-timestamp', String(Math.floor(now.getTime() / 1000)));
    headers.set('webhook-signature', new Webhook(readSecret(env, signWith)).sign(key, now, body ?? ''));
  }
  return new Request(url, { method, headers, body, redirect: 'manual' });
}
