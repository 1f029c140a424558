import { json } from 'node:stream/consumers';
import { expect, it } from '@jest/globals';
import { apiAt } from '../support/api-client.js';
import { say, use } from '../support/anthropic.js';
import { envWithExamples } from '../support/examples.js';
import { sendJson, serve } from '../support/http-server.js';
import { addProsePurpose } from '../support/prose-purpose.js';
import { startScriptedModel } from '../support/scripted.js';
import { workAt } from '../support/work.js';
import { useWorkplace } from './support.js';

const { start } = useWorkplace();

it('one trace follows a mail from the server through the model and the tools of a worker, and quotes none of it', async () => {
  const exported = [];
  const collector = await serve(async (request, response) => {
    if (request.url !== '/v1/traces') return sendJson(response, 404, {});
    exported.push(...(await json(request)).resourceSpans);
    sendJson(response, 200, {});
  });
  const model = await startScriptedModel();
  const otel = { OTEL_EXPORTER_OTLP_ENDPOINT: collector.url, OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json' };
  const env = { ...(await envWithExamples()), ...model.env, ...otel };
  const [server, worker] = [
    start(['serve', '--port', '0'], env),
    start(['worker'], { ...env, OTEL_SERVICE_NAME: 'ours' }),
  ];
  const api = apiAt(await server.ready());
  await addProsePurpose(api);
  const cue = model.script(use('Get', { path: 'Insurance/Claims/Quillfeather' }), say('Quillfeather is not known.'));
  const run = await workAt(api).post({ from: 'quillfeather@example.org', subject: 'Quillfeather', body: cue });
  await Promise.all([server.stop(), worker.stop()]);
  await Promise.all([collector.close(), model.anthropic.close()]);

  const valueOf = ({ attributes }, key: string) =>
    Object.values(attributes.find((one) => one.key === key)?.value ?? {})[0];
  const spans = exported.flatMap(({ resource, scopeSpans }) =>
    scopeSpans.flatMap(({ spans }) => spans.map((span) => ({ ...span, service: valueOf(resource, 'service.name') }))),
  );
  const lineage = (span) => (span ? [...lineage(spans.find(({ spanId }) => spanId === span.parentSpanId)), span] : []);
  const chats = spans.filter(({ name }) => name.startsWith('chat '));
  expect(chats).toHaveLength(model.requestsOf(cue).length);
  expect(Number(valueOf(chats[0], 'gen_ai.usage.output_tokens'))).toBeGreaterThan(0);
  for (const span of [...chats, spans.find(({ name }) => name === 'execute_tool Get')]) {
    const [intake, started, step, own] = lineage(span);
    expect([intake.name, intake.service, own, span.service]).toEqual(['intake', 'meshflow', span, 'ours']);
    expect([started, step].map((one) => valueOf(one, 'meshflow.run.id'))).toEqual([run.id, run.id]);
  }
  expect(JSON.stringify(exported)).not.toMatch(/quillfeather|cue-/i);
});
