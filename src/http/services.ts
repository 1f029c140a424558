import type { Client } from '@temporalio/client';
import type { Response } from 'express';
import type { Db } from 'mongodb';
import type { Logger } from 'pino';
import type { Registry } from 'prom-client';
import type { Cases } from '../cases/index.js';
import type { OutsideServices } from '../connections/index.js';
import type { Desk } from '../desk/index.js';
import type { Hindsight } from '../hindsight/index.js';
import type { Proposals } from '../learning/proposals/index.js';
import type { Autonomy } from '../learning/autonomy/index.js';
import type { Trials } from '../learning/trials/trials.js';
import type { Mail } from '../mail/index.js';
import type { OAuth } from '../mcp/oauth/index.js';
import type { ServerConnections } from '../mcp/outside/oauth/connections.js';
import type { MeshStore } from '../mesh/mesh.js';
import type { Tokens } from '../mesh/tokens.js';
import type { Providers } from '../providers/providers.js';
import type { Reviews } from '../review/reviews.js';
import type { Ledger } from '../runs/ledger.js';
import type { Runs } from '../runs/run-service.js';
import type { Catalogue } from '../tools/catalogue.js';
import type { ImportParts } from '../tools/records/index.js';
import type { Sessions } from './auth/sessions.js';
import type { SignInLinks } from './auth/sign-in-links.js';
import type { SingleSignOn } from './auth/single-sign-on.js';

export interface OidcSettings {
  issuer: string;
  clientId: string;
  clientSecret?: string;
  scopes: string;
  groupsClaim: string;
}

export interface HttpSettings {
  providers: Providers;
  oidc?: OidcSettings;
  adminToken?: string;
  /** `MESHFLOW_BASE_URL`. Without it, links use the address of the request. */
  publicUrl?: string;
  /** The interface that the server is bound to. */
  host: string;
  requestsPerMinute: number;
  temporal: { namespace: string; taskQueue: string };
}

/** The parts of the platform that the HTTP server needs. */
export interface PlatformServices {
  settings: HttpSettings;
  connections: { db: Db; temporal: Client };
  logger: Logger;
  store: MeshStore;
  runs: Runs;
  ledger: Ledger;
  reviews: Reviews;
  mail: Mail;
  cases: Cases;
  desk: Desk;
  autonomy: Autonomy;
  outsideServices: OutsideServices;
  serverConnections: ServerConnections;
  startAfterImport: ImportParts['startAfterImport'];
  hindsight: Hindsight;
  proposals: Proposals;
  trials: Trials;
  catalogue: Catalogue;
  /** The cause and the remedy, while a disk is full. */
  disks: { problem?: string };
}

/** What a route may call. */
export interface Services extends PlatformServices {
  tokens: Tokens;
  oauth: OAuth;
  sessions: Sessions;
  links: SignInLinks;
  singleSignOn?: SingleSignOn;
  /** Draws the page of a sign-in link that works, if there is a portal. */
  showLink?: (name: string, res: Response) => void;
  metrics: Registry;
}
