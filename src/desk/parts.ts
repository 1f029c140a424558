import type { Db } from 'mongodb';
import type { Logger } from 'pino';
import type { OutsideServices } from '../connections/index.js';
import type { Mail } from '../mail/index.js';
import type { MeshStore } from '../mesh/mesh.js';
import type { RunParts } from '../runs/create-runs.js';
import type { NoticeRecords } from './notice-records.js';

export interface DeskParts extends RunParts, NoticeRecords {
  db: Db;
  store: MeshStore;
  mail: Mail;
  outsideServices: OutsideServices;
  logger: Logger;
  /** For the links in notices. */
  baseUrl: string;
}
