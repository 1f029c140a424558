import { Option, type Command } from 'commander';
import { MeshflowError } from '../../common/errors.js';
import type { Proposal, ProposalList } from '../../learning/proposals/reports.js';
import { clientCommand, positiveInteger, type ClientOptions } from '../client-command.js';
import { connectClient, type Client } from '../client.js';
import { note, noteIfMore, oneLine, print, printJson, printTable } from '../output.js';
import { describeProposal, standingOf } from '../proposal-report.js';

interface Options extends ClientOptions {
  status: string;
  limit: number;
  accept?: boolean;
  anyway?: boolean;
  decline?: boolean;
  note?: string;
  only?: string[];
}

/** Each option of a decision, with the decision that takes it. */
const NEEDS = { anyway: 'accept', note: 'decline', only: 'decline' } as const;

export function register(program: Command): void {
  clientCommand(program, 'proposals [id]')
    .description('list proposed edits to the rules, show one, or decide on it')
    .addOption(new Option('--accept', 'save the edit as a version of its rule').conflicts('decline'))
    .option('--anyway', 'with --accept: even if it breaks a reviewed mail')
    .option('--decline', 'turn it down')
    .option('--note <text>', 'with --decline: why')
    .option(
      '--only <run>',
      'with --decline: learn nothing from this source; the others may lead to a new proposal',
      (runId, earlier: string[] = []) => [...earlier, runId],
    )
    .option('--status <status>', 'which to list: ready, rehearsing, accepted, declined or dropped', 'ready')
    .option('--limit <n>', 'how many to list', positiveInteger, 50)
    .action(proposals);
}

async function proposals(id: string | undefined, options: Options): Promise<void> {
  checkOptions(id, options);
  const client = await connectClient(options);
  if (!id) return list(client, options);
  const path = `/api/proposals/${encodeURIComponent(id)}`;
  const proposal = await client.json<Proposal>('GET', path);
  if (!options.accept && !options.decline)
    return options.json ? printJson(proposal) : print(describeProposal(proposal));

  if (options.accept && !proposal.decided && proposal.breaks > 0 && !options.anyway) {
    throw new MeshflowError(
      'invalid_input',
      `It breaks ${proposal.breaks} reviewed mail(s), which \`meshflow proposals ${id}\` lists. To accept it all the same, add --anyway.`,
    );
  }
  const decided = options.accept
    ? await client.json<Proposal>('POST', `${path}/accept`)
    : await client.json<Proposal>('POST', `${path}/decline`, { json: { note: options.note, only: options.only } });
  if (options.json) printJson(decided);
  else print(standingOf(decided));
}

function checkOptions(id: string | undefined, options: Options): void {
  for (const [name, decision] of Object.entries(NEEDS))
    if (name in options && !options[decision])
      throw new MeshflowError('invalid_input', `--${name} needs --${decision}.`);
  if (!id && (options.accept || options.decline))
    throw new MeshflowError('invalid_input', 'Name the proposal. `meshflow proposals` lists those that are ready.');
}

async function list(client: Client, { json, status, limit }: Options): Promise<void> {
  // Asked first, so that a proposal which gets ready meanwhile is either listed or announced.
  const { isLearning, heldUp } = await client.json<ProposalList>('GET', '/api/proposals', { query: { limit: 1 } });
  const page = await client.list<Proposal>('/api/proposals', { status }, limit);
  if (json) return printJson({ ...page, isLearning, heldUp });
  if (page.items.length === 0) print(`No proposal is ${status}. They come of corrections in review.`);
  else {
    printTable(
      ['PROPOSAL', 'RULE', 'FIXES', 'BREAKS', 'TRIED', 'ADDS'],
      page.items.map(({ id, path, fixes, breaks, tried, adds }) => [id, path, fixes, breaks, tried, adds]),
    );
  }
  noteIfMore(page);
  if (heldUp) note(`Learning is held up. ${oneLine(heldUp)}`);
  else if (isLearning) note('More may be on their way.');
}
