import type { ClientSession } from 'mongodb';
import type { MailRunRequest } from '../../runs/run-service.js';
import type { Dispatch } from '../records.js';
import type { Received } from './run-request.js';

/** What a message has to do with a case. */
export interface Placement extends Pick<MailRunRequest, 'case' | 'cause' | 'outsiderTo' | 'outcome'> {
  /** Is stored with the message. False if that no longer holds, and the message is then placed again. */
  claim?: (transaction: ClientSession) => Promise<boolean>;
}

/** `bounced` is the mail of ours that the message reports as undelivered. */
export type Place = (received: Received, bounced?: Dispatch) => Promise<Placement>;
