import { setTimeout as sleep } from 'node:timers/promises';
import type { FetchLike } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { Environment } from '../../../mail/servers/secrets.js';
import { causeOf, NotSignedIn, remedyFor } from './failure.js';
import { refresh, REQUEST_MS } from './protocol.js';
import type { ConnectionRecord, ConnectionRecords, Credentials } from './records.js';

/** Longer than a refresh can take, so it runs out only if its process has died. */
const LEASE_MS = 3 * REQUEST_MS;
const POLL_MS = 50;

interface Address {
  path: string;
  url: string;
}

/**
 * Puts the stored token on each request to an outside server. The SDK's `authProvider` would refresh in every process
 * at once, and a server that rotates refresh tokens takes that for theft.
 */
export class AccessTokens {
  constructor(
    private readonly records: ConnectionRecords,
    private readonly env: Environment,
  ) {}

  /** The token is read for each request, so that connecting and disconnecting hold at once in every process. */
  fetchFor(server: Address): FetchLike {
    const { origin } = new URL(server.url);
    return async (address, init) => {
      const headers = new Headers(init?.headers);
      if (headers.has('authorization') || new URL(address).origin !== origin) return fetch(address, init);

      const send = async (token?: string): Promise<Response | undefined> => {
        if (token) headers.set('authorization', `Bearer ${token}`);
        const response = await fetch(address, { ...init, headers });
        if (response.status !== 401) return token && response.status >= 400 ? withoutToken(response, token) : response;
        await response.body?.cancel();
        return undefined;
      };
      const token = await this.current(server);
      // A 401 says that nothing was done, so even a tool call may be sent again.
      const response = (await send(token)) ?? (token && (await send(await this.current(server, token))));
      if (response) return response;
      const remedy = remedyFor(server.path);
      throw new NotSignedIn(
        token
          ? `HTTP 401: it refuses its token. ${remedy}`
          : `HTTP 401: it is not connected. ${remedy}, or check its key in content.headers`,
      );
    };
  }

  /** Undefined for a server that is not connected. `refused` is a token that the server has just turned away. */
  private async current(server: Address, refused?: string): Promise<string | undefined> {
    try {
      return await this.freshToken(server, refused);
    } catch (error) {
      throw error instanceof NotSignedIn ? error : new NotSignedIn(`it has no token: ${causeOf(error, this.env)}`);
    }
  }

  private async freshToken({ path, url }: Address, refused?: string): Promise<string | undefined> {
    let firstStamp: string | undefined;
    for (;;) {
      const record = await this.records.find(path, url);
      if (!record) return undefined;
      if (record.hasEnded) throw new NotSignedIn(`its grant has ended. ${remedyFor(path)}`);
      const credentials = this.records.open(record);
      if (!credentials) {
        throw new NotSignedIn(`its tokens were stored under another MESHFLOW_ENCRYPTION_KEY. ${remedyFor(path)}`);
      }
      const token = credentials.tokens.access_token;
      const isDue = token === refused || (record.refreshAt && record.refreshAt <= new Date());
      if (!isDue || record.stamp !== (firstStamp ??= record.stamp)) return token;

      if (!(await this.records.lease(record, LEASE_MS))) await sleep(POLL_MS);
      else {
        try {
          await this.renew(record, credentials);
        } catch (error) {
          // It was only about to expire, and may well outlast the fault.
          if (token !== refused) return token;
          const secrets = [credentials.tokens.refresh_token, credentials.client.client_secret];
          throw new NotSignedIn(
            `its token could not be refreshed: ${causeOf(error, this.env, secrets)}. The next call tries again`,
          );
        }
      }
    }
  }

  private async renew(record: ConnectionRecord, credentials: Credentials): Promise<void> {
    const tokens = await refresh(credentials, this.env).catch(async (error: unknown) => {
      await this.records.settle(record, 'unchanged');
      throw error;
    });
    await this.records.settle(record, tokens ? { ...credentials, tokens } : 'ended');
  }
}

/** Servers echo what they refuse, and that text goes to models and logs. */
async function withoutToken(refusal: Response, token: string): Promise<Response> {
  const { status, statusText, headers } = refusal;
  return new Response((await refusal.text()).replaceAll(token, '…'), { status, statusText, headers });
}
