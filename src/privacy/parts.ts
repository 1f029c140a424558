import type { Cases } from '../cases/index.js';
import type { DeskParts } from '../desk/parts.js';
import type { Proposals } from '../learning/proposals/index.js';

export interface PrivacyParts extends DeskParts {
  cases: Cases;
  proposals: Proposals;
}
