import type { Logger } from 'pino';
import type { Services } from '../hindsight/services.js';
import type { Mail } from '../mail/index.js';

export interface ReviewParts extends Services {
  mail: Mail;
  logger: Logger;
}
