// What a team does over REST: it sets up its purposes, reviews its mail, and accepts proposals.
import { setTimeout as sleep } from 'node:timers/promises';
import type { ProposalList } from '../../src/learning/proposals/reports.js';
import type { PurposeContent } from '../../src/mail/node-types.js';
import type { MeshNode } from '../../src/mesh/node.js';
import type { SortingTask } from '../../src/reading/index.js';
import type { Run } from '../../src/runs/run-schema.js';
import { rawMail } from '../../test/support/work.js';
import type { Send } from '../runs/meshflow.js';
import { rateOf } from '../support/measure.js';
import type { Query } from './queries.js';

const [MAILBOX, PAGE] = ['Bank/Mailbox/help', 'Bank/Answer'];
const AT_ONCE = 8;
const POLL_MS = 500;

const pathOf = (purpose: string): string => `Bank/Purpose/${purpose}`;

export type Handled = Query & { run: Run };

export class Team {
  private senders = 0;

  constructor(
    private readonly send: Send,
    private readonly examples: Map<string, string[]>,
  ) {}

  async setUp(): Promise<void> {
    const put = (path: string, nodeType: string, content: object): Promise<unknown> =>
      this.send('PUT', `nodes/${path}`, { name: path.split('/').at(-1), nodeType, content });
    await put('Bank', 'Space', {});
    await put(PAGE, 'Instructions', { steps: [{ reply: 'Thank you. We are looking into it.' }] });
    await put(MAILBOX, 'Mailbox', { address: 'help@bank.example' });
    for (const [purpose, examples] of this.examples)
      await put(pathOf(purpose), 'Purpose', { description: '', examples, instructions: PAGE });
  }

  purposes(): Promise<SortingTask['purposes']> {
    return Promise.all(
      [...this.examples.keys()].sort().map(async (id) => {
        const { content } = await this.send<MeshNode<PurposeContent>>('GET', `nodes/${pathOf(id)}`);
        return { id, description: content?.description ?? '', examples: content?.examples ?? [] };
      }),
    );
  }

  /** Each as a mail with no subject, from a new sender. */
  async receive(queries: Query[]): Promise<Handled[]> {
    const handled: Handled[] = [];
    await each(queries, async (query) => {
      const mail = rawMail({ from: `sender${this.senders++}@example.org`, subject: '', body: query.text });
      let run = await this.send<Run>('POST', `emails?mailbox=${MAILBOX}&wait=60`, Buffer.from(mail));
      while (run.status === 'running') run = await this.send<Run>('GET', `runs/${run.id}?wait=60`);
      if (run.status === 'failed') throw new Error(`A mail's run failed: ${JSON.stringify(run)}`);
      handled.push({ ...query, run });
    });
    return handled;
  }

  confirm(mails: Handled[]): Promise<void> {
    return each(mails, ({ run }) => this.send('POST', `runs/${run.id}/review?wait=60`, { verdict: 'confirm' }));
  }

  correct(mails: Handled[]): Promise<void> {
    return each(mails, ({ run, purpose }) =>
      this.send('POST', `runs/${run.id}/review?wait=60`, { verdict: 'refuse', purpose }),
    );
  }

  /** Accepts all that breaks nothing, until no more is to come. Gives how many that was. */
  async acceptProposals(): Promise<number> {
    for (let accepted = 0; ;) {
      const { isLearning, heldUp } = await this.send<ProposalList>('GET', 'proposals?status=rehearsing&limit=1');
      if (heldUp) throw new Error(`Learning is held up: ${heldUp}`);
      if (isLearning) {
        await sleep(POLL_MS);
        continue;
      }
      const harmless = (await this.readyProposals()).filter(({ breaks }) => breaks === 0);
      if (harmless.length === 0) return accepted;
      for (const { id } of harmless) accepted += Number(await this.accept(id));
    }
  }

  private async readyProposals(cursor?: string): Promise<ProposalList['items']> {
    const query = new URLSearchParams({ status: 'ready', ...(cursor && { cursor }) });
    const { items, next } = await this.send<ProposalList>('GET', `proposals?${query.toString()}`);
    return next ? [...items, ...(await this.readyProposals(next))] : items;
  }

  /** False if it has been overtaken since it was listed. */
  private async accept(id: string): Promise<boolean> {
    try {
      await this.send('POST', `proposals/${id}/accept`, {});
      return true;
    } catch (error) {
      if (error instanceof Error && error.cause === 409) return false;
      throw error;
    }
  }
}

async function each<Item>(items: Item[], work: (item: Item) => Promise<unknown>): Promise<void> {
  await rateOf(items.length, AT_ONCE, (index) => work(items[index]!));
}
