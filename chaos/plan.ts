import { sha256 } from '../src/common/hash.js';

export const KINDS = ['worker', 'server', 'mongodb', 'temporal'] as const;
export type Kind = (typeof KINDS)[number];

export interface Shape {
  messages: number;
  kills: number;
  seed: string;
  servers: number;
  workers: number;
  /** Halfway through, every server and worker is also restarted in turn with SIGTERM. */
  rolling: boolean;
}

/** Some mail is delivered, and while it is being handled a process gets a signal. */
export interface Blow {
  kind: Kind;
  instance: number;
  signal: 'SIGKILL' | 'SIGTERM';
  /** How many more replies reach the SMTP server first. */
  afterReplies: number;
  /** With 0, the last of those replies has not been acknowledged yet. */
  afterMs: number;
}

const MAX_DELAY_MS = 1_500;

/** The same for the same shape. Of every four kills, each kind gets one. */
export function planBlows({ messages, kills, seed, servers, workers, rolling }: Shape): Blow[] {
  let draws = 0;
  const below = (limit: number) => parseInt(sha256(`${seed}/${draws++}`).slice(0, 8), 16) % limit;
  const instances = { server: servers, worker: workers, mongodb: 1, temporal: 1 };
  const moment = () => ({
    afterReplies: 1 + below(Math.ceil(messages / (kills + 1) / 2)),
    afterMs: below(2) * below(MAX_DELAY_MS),
  });

  const blows: Blow[] = [];
  for (const spared: Kind[] = []; blows.length < kills;) {
    if (spared.length === 0) spared.push(...KINDS);
    const kind = spared.splice(below(spared.length), 1)[0]!;
    blows.push({ kind, instance: below(instances[kind]), signal: 'SIGKILL', ...moment() });
  }
  const restarts = (rolling ? (['server', 'worker'] as const) : []).flatMap((kind) =>
    Array.from({ length: instances[kind] }, (_, instance): Blow => ({
      kind,
      instance,
      signal: 'SIGTERM',
      ...moment(),
    })),
  );
  return blows.toSpliced(kills >> 1, 0, ...restarts);
}
