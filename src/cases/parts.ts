import type { Db } from 'mongodb';
import type { Logger } from 'pino';
import type { Mail } from '../mail/index.js';
import type { MeshStore } from '../mesh/mesh.js';
import type { RunParts } from '../runs/create-runs.js';
import type { CaseRecords } from './records.js';

export interface CaseParts extends RunParts, CaseRecords {
  db: Db;
  store: MeshStore;
  mail: Mail;
  logger: Logger;
}
