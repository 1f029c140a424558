import { newSecret } from '../../common/new-secret.js';

export const ACCESS_PREFIX = 'mfo_';

export const newAccessToken = (): string => ACCESS_PREFIX + newSecret();

/** All refresh tokens of a grant share their first part, so a spent one is known without a list of them all. */
export const newRefreshToken = (family: string): string => `mfr_${family}_${newSecret()}`;

export const familyOf = (refreshToken: string): string => /^mfr_(\w{48})_\w{48}$/.exec(refreshToken)?.[1] ?? '';
