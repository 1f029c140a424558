// The Messages API without the checks of the tests' stand-in, so that it takes little of the machine.
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { isReading, isSorting } from '../../test/support/answers.js';
import { prefixesOf } from '../../test/support/anthropic-rules.js';
import { countInput, messageOf, stream, type ApiRequest } from '../../test/support/anthropic.js';
import { sendJson, serve } from '../../test/support/http-server.js';
import type { ModelOptions, Seen } from './model.js';
import { answer } from './script.js';

const { delayMs = 0, countsCache } = JSON.parse(process.argv[2]!) as ModelOptions;
const cache = new Set<string>();
const seen: Seen = { calls: 0, plain: 0, written: 0, read: 0 };

const { url } = await serve(async (incoming, response) => {
  if (incoming.method === 'GET') return sendJson(response, 200, seen);
  const body = await text(incoming);
  const request = JSON.parse(body) as ApiRequest;
  const input = countsCache
    ? countInput(request.model, prefixesOf(request), cache)
    : { input_tokens: body.length >> 2, cache_creation_input_tokens: 0, cache_read_input_tokens: 0 };
  seen.calls += 1;
  seen.plain += input.input_tokens;
  seen.written += input.cache_creation_input_tokens;
  seen.read += input.cache_read_input_tokens;
  seen[isSorting(request) ? 'firstPurpose' : isReading(request) ? 'firstReading' : 'firstTurn'] ??= request;

  const scripted = answer(request);
  const message = messageOf(request, scripted, 'signature', input);
  if (delayMs) await sleep(delayMs);
  return request.stream ? stream(response, message, scripted) : sendJson(response, 200, message);
});
console.log(`Listening at ${url}`);
