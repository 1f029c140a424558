import type { Budget } from '../agents/agent.js';
import type { Cases } from '../cases/index.js';
import type { OutsideServices } from '../connections/index.js';
import type { Desk } from '../desk/index.js';
import type { Mail } from '../mail/index.js';
import type { OutsideServers } from '../mcp/outside/index.js';
import type { MeshStore } from '../mesh/mesh.js';
import type { RunParts } from '../runs/create-runs.js';
import type { Catalogue } from '../tools/catalogue.js';
import type { DailyBudgets } from './model/daily-budgets.js';
import type { Throttle } from './model/throttle.js';

/** All that carrying out a run needs. */
export interface Services extends RunParts {
  store: MeshStore;
  catalogue: Catalogue;
  /** The names of the deployment's own tools, which agents list as plugins. */
  registeredTools: string[];
  outside: OutsideServers;
  outsideServices: OutsideServices;
  cases: Cases;
  desk: Desk;
  mail: Mail;
  throttle: Throttle;
  dailyBudgets: DailyBudgets;
  baseUrl: string;
  defaultBudget: Budget;
  compactAtTokens: number;
}
