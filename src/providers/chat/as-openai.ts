// Brings a server's response into the one shape that the SDK reads.
import { isObject } from '../../common/json.js';

export const fetchAsOpenAi: typeof fetch = async (url, init) => {
  const response = await fetch(url, init);
  const { ok, status, headers } = response;
  const type = headers.get('content-type') ?? '';
  if (ok && type.includes('html')) {
    await response.body?.cancel();
    return Response.json({ error: { message: 'That address gives a web page.' } }, { status: 404 });
  }
  if (!type.startsWith('application/json')) return response;
  const body: unknown = await response.json().catch(() => undefined);
  // Databricks and older vLLM put an error at the top.
  if (!ok) return Response.json(isObject(body) && body.error ? body : { error: body }, { status, headers });
  // Some gateways do not stream, and give the whole answer.
  const whole = isObject(body) ? body : {};
  const choices = [whole.choices]
    .flat()
    .filter(isObject)
    .map(({ message, ...choice }) => ({ ...choice, delta: message }));
  return new Response(`data: ${JSON.stringify({ ...whole, choices })}\n\n`);
};
