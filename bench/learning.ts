// A team without a model reviews Banking77 and accepts the proposals that break nothing. How well is new mail then sorted?
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { countTokens } from 'gpt-tokenizer';
import { matchRequests, sortingQuestion, type Post, type SortingTask } from '../src/reading/index.js';
import { packagePath } from '../src/runtime/package-path.js';
import { bare, inbound } from '../test/reading/matcher/threads.js';
import { percent, printHeadings, printPlot, printPoint, type Point, type Shares } from './learning/curve.js';
import { dealQueries, type Deal, type Query } from './learning/queries.js';
import { Team, type Handled } from './learning/team.js';
import { CLI, clientOf } from './runs/meshflow.js';
import { withProgram } from './runs/programs.js';
import { timed } from './support/measure.js';
import { check, compare, count, duration, note, section } from './support/report.js';
import { inScratchFolder, withServices } from './support/services.js';
import { readSizes } from './support/sizes.js';

type Purposes = SortingTask['purposes'];

const sizes = readSizes({ mails: 8000, batch: 250, heldOut: 2000, seed: 2 });

const FILE = join(process.env.MESHFLOW_SHARED ?? packagePath('../shared'), 'mail/banking77/train.csv');
const TARGET = { right: 85, wrong: 8, corrections: 2000 };
/** The request starts with no similar examples, and then has a fixed number of them. */
const MAX_TOKEN_GROWTH = 1.1;
const MAILS_FOR_TOKENS = 100;

const postOf = ({ text }: Query): Post => bare(inbound(text));

/** A mail is not right if any part of it goes to a person. */
async function sharesOf(purposes: Purposes, queries: Query[]): Promise<Shares> {
  const shares = { right: 0, wrong: 0, handedOver: 0 };
  for (const query of queries) {
    const given = (await matchRequests({ purposes, post: postOf(query) })).map(({ purpose }) => purpose);
    const isWrong = given.some((purpose) => purpose !== undefined && purpose !== query.purpose);
    shares[isWrong ? 'wrong' : given.includes(undefined) ? 'handedOver' : 'right']++;
  }
  const share = (part: number): number => (100 * part) / queries.length;
  return { right: share(shares.right), wrong: share(shares.wrong), handedOver: share(shares.handedOver) };
}

/** The mean size of the request with which a model would sort a mail. */
function tokensOf(purposes: Purposes, queries: Query[]): number {
  const tokens = queries.slice(0, MAILS_FOR_TOKENS).map((query) => {
    const { system, messages, format } = sortingQuestion({ purposes, post: postOf(query) }).request;
    return countTokens(
      [system, ...messages.map((one) => ('text' in one ? one.text : '')), JSON.stringify(format)].join(),
    );
  });
  return Math.round(tokens.reduce((sum, one) => sum + one, 0) / tokens.length);
}

const isRight = ({ run, purpose }: Handled): boolean => run.status === 'done' && run.purposes?.join() === purpose;

async function measure(team: Team, { heldOut, stream }: Deal): Promise<void> {
  await team.setUp();
  const start = performance.now();
  const totals = { mails: 0, corrections: 0, accepted: 0 };
  const points: Point[] = [];
  const spent = { Handling: 0, Reviewing: 0, 'Waiting for proposals': 0 };
  async function during<Result>(phase: keyof typeof spent, work: () => Promise<Result>): Promise<Result> {
    const { ms, result } = await timed(work);
    spent[phase] += ms;
    return result;
  }
  async function takeStock(): Promise<Purposes> {
    const purposes = await team.purposes();
    const examples = purposes.flatMap((purpose) => purpose.examples).length;
    const shares = await sharesOf(purposes, heldOut);
    points.push({ ...totals, ...shares, examples, seconds: (performance.now() - start) / 1000 });
    printPoint(points.at(-1)!);
    return purposes;
  }

  section(`Sorting ${count(heldOut.length)} rows that are never corrected`);
  printHeadings();
  const first = await takeStock();
  let last = first;
  const mails = stream.slice(0, sizes.mails);
  while (totals.mails < mails.length && totals.corrections < TARGET.corrections - 1) {
    // Even if all of a batch is corrected, the limit is not reached.
    const size = Math.min(sizes.batch, TARGET.corrections - 1 - totals.corrections);
    const handled = await during('Handling', () => team.receive(mails.slice(totals.mails, totals.mails + size)));
    const missed = handled.filter((mail) => !isRight(mail));
    await during('Reviewing', () => team.confirm(handled.filter(isRight)));
    await during('Reviewing', () => team.correct(missed));
    totals.accepted += await during('Waiting for proposals', () => team.acceptProposals());
    totals.mails += handled.length;
    totals.corrections += missed.length;
    last = await takeStock();
    if (size < sizes.batch / 2) break;
  }

  section('Right (R), wrong (w) and handed over (h)');
  printPlot(points);
  const { right, wrong, handedOver, corrections, examples } = points.at(-1)!;
  section(`After ${count(corrections)} corrections, with ${count(examples)} examples`);
  check('Right', `${percent(right)} (at least ${TARGET.right}%)`, right >= TARGET.right);
  check('Wrong', `${percent(wrong)} (under ${TARGET.wrong}%)`, wrong < TARGET.wrong);
  note('Handed over', percent(handedOver));
  compare('Tokens to sort a mail: at the end / start', [tokensOf(last, heldOut), tokensOf(first, heldOut)], count, {
    atMost: MAX_TOKEN_GROWTH,
  });
  for (const [phase, ms] of Object.entries(spent)) note(phase, duration(ms));
}

if (existsSync(FILE)) {
  const deal = await dealQueries(FILE, sizes);
  const token = randomUUID();
  await withServices((services) =>
    inScratchFolder((folder) =>
      withProgram(
        [CLI, 'up', '--no-samples', '--data', folder],
        ({ url }) => measure(new Team(clientOf(url, token).send, deal.examples), deal),
        {
          env: { ...services, MESHFLOW_ADMIN_TOKEN: token, MESHFLOW_PORT: '0', MESHFLOW_LOG_LEVEL: 'error' },
          ready: /ready at (\S+)\n/,
        },
      ),
    ),
  );
} else {
  check('Banking77', `${FILE} is missing. Set MESHFLOW_SHARED to the folder that holds mail/banking77.`, false);
}
