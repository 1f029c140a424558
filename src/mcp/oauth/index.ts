// The part of the authorization server that every process needs. It loads nothing of the SDK.
import type { Db } from 'mongodb';
import type { MeshStore } from '../../mesh/mesh.js';
import { Consents } from './consents.js';
import { Grants } from './grants.js';
import { OAuthRecords } from './records.js';

export interface OAuth {
  records: OAuthRecords;
  consents: Consents;
  grants: Grants;
}

export function createOAuth(db: Db, store: MeshStore): OAuth {
  const records = new OAuthRecords(db);
  return { records, consents: new Consents(records, store), grants: new Grants(records, store) };
}
