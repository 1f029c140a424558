// Billed input tokens per mail as the rules grow, beside one prompt that holds all of them.
import { CACHED } from '../src/providers/messages/conversation.js';
import type { ApiMessage, ApiRequest } from '../test/support/anthropic-rules.js';
import { INSTRUCTIONS, pageText } from './runs/desk.js';
import { withMeshflow } from './runs/meshflow.js';
import { withModel, type ScriptedModel } from './runs/model.js';
import { mailOf, type Case } from './runs/script.js';
import { rateOf } from './support/measure.js';
import { compare, count, section } from './support/report.js';
import { withServices } from './support/services.js';
import { readSizes } from './support/sizes.js';

const { pages: sizes, mails } = readSizes({ pages: [10, 100, 1000], mails: 20 });

const CACHE_WRITE_PRICE = 1.25;
const CACHE_READ_PRICE = 0.1;

/** A first mail fills the cache and is not counted, which favours the larger prompt. The rest spread over all pages. */
async function tokensPerMail(model: ScriptedModel, pages: number, handle: (mail: Case) => Promise<unknown>) {
  await handle({ product: 0 });
  const before = await model.seen();
  await rateOf(mails, 1, (index) => handle({ product: Math.floor((index * pages) / mails) }));
  const after = await model.seen();
  const each = (kind: 'plain' | 'written' | 'read') => (after[kind] - before[kind]) / mails;
  return {
    cached: each('plain') + CACHE_WRITE_PRICE * each('written') + CACHE_READ_PRICE * each('read'),
    uncached: each('plain') + each('written') + each('read'),
  };
}

/** Meshflow's prompt and tools, followed by every page. It needs no call for the purpose, and none for the page. */
async function allInOnePrompt({ url, seen }: ScriptedModel, pages: number): Promise<(mail: Case) => Promise<void>> {
  const { model, max_tokens, tools, system = [] } = (await seen()).firstTurn!;
  const rules = [system[0]?.text, INSTRUCTIONS, ...Array.from({ length: pages }, (_, product) => pageText(product))];
  const prompt = { model, max_tokens, tools, system: [{ type: 'text', text: rules.join('\n\n'), ...CACHED }] };
  return async (mail) => {
    const messages: ApiMessage[] = [];
    for (let next: object | undefined = { type: 'text', text: mailOf(mail).toString() }; next;) {
      const user = (marks: object) => ({ role: 'user', content: [{ ...next, ...marks }] }) as ApiMessage;
      const request: ApiRequest = { ...prompt, messages: [...messages, user(CACHED)] };
      const { content } = (await (
        await fetch(url, { method: 'POST', body: JSON.stringify(request) })
      ).json()) as ApiMessage;
      messages.push(user({}), { role: 'assistant', content });
      const call = content.find(({ type }) => type === 'tool_use');
      next =
        call && call.name !== 'Reply' ? { type: 'tool_result', tool_use_id: call.id, content: 'Done.' } : undefined;
    }
  };
}

const tokens = (value: number) => count(Math.round(value));

await withServices(async (services) => {
  const ours: number[] = [];
  for (const pages of sizes) {
    await withModel({ countsCache: true }, async (model) => {
      const own = await withMeshflow({ services, model, pages }, ({ handle }) => tokensPerMail(model, pages, handle));
      const other = await tokensPerMail(model, pages, await allInOnePrompt(model, pages));
      ours.push(own.cached);
      section(`${count(pages)} pages: Meshflow / all rules in one prompt`);
      compare('Both cached', [own.cached, other.cached], tokens, { atMost: pages >= 1000 ? 0.2 : undefined });
      compare('Neither cached', [own.uncached, other.uncached], tokens);
    });
  }
  section('Meshflow stays flat');
  compare('Most / fewest tokens', [Math.max(...ours), Math.min(...ours)], tokens, { atMost: 1.1 });
});
