import { createCipheriv, createDecipheriv, createHash, randomBytes } from 'node:crypto';
import type { Db } from 'mongodb';
import { stableId } from '../../common/hash.js';

const CIPHER = 'aes-256-gcm';

/** The latest refresh token that a provider has given in exchange for the `original` one of the environment. */
export interface RefreshTokens {
  latest(original: string): Promise<string>;
  replace(original: string, next: string): Promise<void>;
}

/** Each is encrypted with its original, so the database alone gives nothing away. */
export function createRefreshTokens(db: Db): RefreshTokens {
  const sealed = db.collection<{ _id: string; iv: string; tag: string; data: string }>('mail_refresh_tokens');
  const idOf = (original: string): string => stableId('id', original);
  const keyOf = (original: string): Buffer => createHash('sha256').update(`key ${original}`).digest();

  return {
    async latest(original) {
      const stored = await sealed.findOne({ _id: idOf(original) });
      if (!stored) return original;
      const decipher = createDecipheriv(CIPHER, keyOf(original), Buffer.from(stored.iv, 'hex'));
      decipher.setAuthTag(Buffer.from(stored.tag, 'hex'));
      return decipher.update(stored.data, 'hex', 'utf8') + decipher.final('utf8');
    },
    async replace(original, next) {
      const iv = randomBytes(12);
      const cipher = createCipheriv(CIPHER, keyOf(original), iv);
      const data = cipher.update(next, 'utf8', 'hex') + cipher.final('hex');
      const box = { iv: iv.toString('hex'), tag: cipher.getAuthTag().toString('hex'), data };
      await sealed.updateOne({ _id: idOf(original) }, { $set: box }, { upsert: true });
    },
  };
}
