import { InvalidGrantError, InvalidTargetError } from '@modelcontextprotocol/sdk/server/auth/errors.js';
import type { OAuthTokens } from '@modelcontextprotocol/sdk/shared/auth.js';
import type { Filter } from 'mongodb';
import type { Logger } from 'pino';
import { DAY_MS, MINUTE_MS } from '../../common/durations.js';
import { sha256 } from '../../common/hash.js';
import { newSecret } from '../../common/new-secret.js';
import type { MeshStore } from '../../mesh/mesh.js';
import { asksOnlyToRead, namesResource, SCOPES } from './addresses.js';
import { hasOwner } from './grants.js';
import { after, unexpired, type GrantRecord, type OAuthRecords, type Pair } from './records.js';
import { familyOf, newAccessToken, newRefreshToken } from './secrets.js';

const ACCESS_MS = 60 * MINUTE_MS;
const IDLE_MS = 90 * DAY_MS;
/** Two refreshes with one token that are this close are taken for one client's race with itself. */
const RACE_MS = 30_000;
const MAX_PAIRS = 50;

interface Exchange {
  clientId: string;
  resource?: URL;
}

/** Gives tokens for a code, rotates them, and ends a grant whose secrets seem to be in two hands. */
export class Issuer {
  constructor(
    private readonly records: OAuthRecords,
    private readonly store: MeshStore,
    private readonly logger: Logger,
  ) {}

  async challengeOf(clientId: string, code: string): Promise<string> {
    return (await this.find({ codeHash: sha256(code) }, { clientId })).challenge;
  }

  /** The SDK has checked the verifier, so somebody who has only seen a spent code cannot end its grant. */
  async exchangeCode(code: string, exchange: Exchange & { redirectUri?: string }): Promise<OAuthTokens> {
    const grant = await this.find({ codeHash: sha256(code) }, exchange);
    if ((exchange.redirectUri ?? grant.redirectUri) !== grant.redirectUri) {
      throw new InvalidGrantError('redirect_uri must be the one that the code was sent to.');
    }
    const family = newSecret();
    const { pair, tokens } = mint(family, 1, grant.isReadOnly);
    const isFirst = await this.add(grant, pair, { turn: 0 }, { turn: 1, familyHash: sha256(family) });
    return isFirst ? tokens : this.endForReuse(grant, 'code');
  }

  async refresh(refreshToken: string, exchange: Exchange & { scopes?: string[] }): Promise<OAuthTokens> {
    const family = familyOf(refreshToken);
    const grant = await this.find({ familyHash: sha256(family) }, exchange);
    const hash = sha256(refreshToken);
    const turn = grant.pairs.find(({ refreshHash }) => refreshHash === hash)?.turn;
    if (turn === undefined) return this.endForReuse(grant, 'refresh token');

    const { pair, tokens } = mint(family, turn + 1, grant.isReadOnly || asksOnlyToRead(exchange.scopes));
    if (await this.add(grant, pair, { turn }, { turn: turn + 1, rotatedAt: new Date() })) return tokens;
    // The token just before the current one may come again: in a race, or while its answer shows no sign of having arrived.
    const isHarmless = { turn: turn + 1, $or: [{ rotatedAt: { $gt: after(-RACE_MS) } }, { usedTurn: { $lte: turn } }] };
    return (await this.add(grant, pair, isHarmless)) ? tokens : this.endForReuse(grant, 'refresh token');
  }

  /** RFC 7009. Either token ends the whole grant, and an unknown one is no error. */
  async revoke(clientId: string, token: string): Promise<void> {
    const either = [{ familyHash: sha256(familyOf(token)) }, { 'pairs.accessHash': sha256(token) }];
    await this.records.grants.deleteOne({ clientId, $or: either });
  }

  private async find(filter: Filter<GrantRecord>, { clientId, resource }: Exchange): Promise<GrantRecord> {
    const grant = await this.records.grants.findOne({ ...filter, clientId, ...unexpired() });
    if (!grant || !hasOwner(grant, await this.store.people())) {
      throw new InvalidGrantError('The code or token is unknown, expired or revoked. Have the user sign in again.');
    }
    if (resource && !namesResource(resource, grant.resource)) {
      throw new InvalidTargetError(`resource must be ${grant.resource}`);
    }
    return grant;
  }

  private async add(
    { _id }: GrantRecord,
    pair: Pair,
    condition: Filter<GrantRecord>,
    changes: Partial<GrantRecord> = {},
  ): Promise<boolean> {
    const { matchedCount } = await this.records.grants.updateOne(
      { _id, ...condition },
      { $set: { ...changes, expiresAt: after(IDLE_MS) }, $push: { pairs: { $each: [pair], $slice: -MAX_PAIRS } } },
    );
    return matchedCount === 1;
  }

  private async endForReuse({ _id, person, clientName }: GrantRecord, secret: string): Promise<never> {
    await this.records.grants.deleteOne({ _id });
    this.logger.warn(
      { user: person.userId, clientName },
      `A spent OAuth ${secret} came again, so its grant was revoked`,
    );
    throw new InvalidGrantError(`The ${secret} was used before, so its grant is revoked. Have the user sign in again.`);
  }
}

function mint(family: string, turn: number, isReadOnly: boolean): { pair: Pair; tokens: OAuthTokens } {
  const [access, refresh] = [newAccessToken(), newRefreshToken(family)];
  return {
    pair: { accessHash: sha256(access), refreshHash: sha256(refresh), turn, isReadOnly, expiresAt: after(ACCESS_MS) },
    tokens: {
      access_token: access,
      token_type: 'Bearer',
      expires_in: ACCESS_MS / 1000,
      refresh_token: refresh,
      scope: isReadOnly ? 'read' : SCOPES.join(' '),
    },
  };
}
