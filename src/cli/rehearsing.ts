// What `rehearse` and `test` ask of the server.
import { InvalidArgumentError } from 'commander';
import type { Rehearsal, RehearsalRequest } from '../hindsight/reports.js';
import type { Client } from './client.js';
import { startProgress } from './output.js';

export function dollars(text: string): number {
  if (!(Number(text) > 0)) throw new InvalidArgumentError('It must be an amount above 0, such as 2.50.');
  return Number(text);
}

export function estimateRehearsal(client: Client, request: RehearsalRequest): Promise<Rehearsal> {
  return client.json<Rehearsal>('POST', '/api/rehearsals', { json: { ...request, estimateOnly: true } });
}

export async function runRehearsal(client: Client, json: RehearsalRequest): Promise<Rehearsal> {
  const progress = startProgress();
  let report = await client.json<Rehearsal>('POST', '/api/rehearsals', { json });
  while (report.status === 'running') {
    progress.show(`Rehearsed ${report.rehearsed} of ${report.planned}`);
    report = await client.json<Rehearsal>('GET', `/api/rehearsals/${report.id}`, { query: { wait: 2 } });
  }
  progress.clear();
  return report;
}
