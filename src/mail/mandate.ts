import { partitionOf } from '../mesh/paths.js';
import type { MailRunRequest } from '../runs/run-service.js';
import type { Mailbox } from './mailbox.js';

const DEFAULT_AGENT = 'Agent/Mail';

/** What a mailbox lets a run do for one sender. */
export type Mandate = Required<
  Pick<MailRunRequest, 'caller' | 'mailbox' | 'mailboxKey' | 'agentName' | 'approve' | 'outsideTools'>
>;

export function mandateOf(
  { path, key, content }: Pick<Mailbox, 'path' | 'key'> & { content: Partial<Mailbox['content']> },
  sender: string,
): Mandate {
  return {
    caller: { userId: path, confinement: { space: partitionOf(path), sender, writes: content.writes ?? [] } },
    mailbox: path,
    mailboxKey: key,
    agentName: content.agent || DEFAULT_AGENT,
    approve: content.approve ?? [],
    outsideTools: content.tools ?? [],
  };
}
