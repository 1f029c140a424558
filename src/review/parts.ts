import type { Services } from '../hindsight/services.js';

export interface ReviewParts extends Services {
  mail: Mail;
  logger: Logger;
}
