import type { Budget } from '../agents/agent.js';
import type { Cases } from '../cases/index.js';
import type { Mail } from '../mail/index.js';
import type { MeshStore } from '../mesh/mesh.js';
import type { RunParts } from '../runs/create-runs.js';

export interface Services extends RunParts {
  store: MeshStore;
  cases: Cases;
  mail: Pick<Mail, 'withdraw' | 'mailbox'>;
  defaultBudget: Budget;
}
