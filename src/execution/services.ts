import type { Budget } from '../agents/agent.js';
import type { Mail } from '../mail/index.js';
import type { OutsideServers } from '../mcp/outside/index.js';
import type { MeshStore } from '../mesh/mesh.js';
import type { Model } from '../providers/model.js';
import type { RunParts } from '../runs/open-runs.js';
import type { Catalogue } from '../tools/catalogue.js';
import type { DailyBudgets } from './daily-budgets.js';
import type { Throttle } from './throttle.js';
import type { Transcripts } from './transcripts.js';

/** All that carrying out a run needs. */
export interface Services extends RunParts {
  store: MeshStore;
  model: Model;
  /** Follows steps alone, for the runs that may use no model. */
  stepsEngine: Model;
  catalogue: Catalogue;
  /** The names of the deployment's own tools, which agents list as plugins. */
  registeredTools: string[];
  outside: OutsideServers;
  mail: Mail;
  /** Where the model would have to be paid, `NotOnRecord` is thrown instead. */
  replaysOnly?: boolean;
  throttle: Throttle;
  dailyBudgets: DailyBudgets;
  transcripts: Transcripts;
  baseUrl: string;
  defaultBudget: Budget;
  compactAtTokens: number;
}
