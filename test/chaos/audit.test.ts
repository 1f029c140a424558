import { describe, expect, it } from '@jest/globals';
import { audit, type Evidence } from '../../chaos/audit.js';
import type { Hit } from '../../chaos/fleet.js';
import { planBlows } from '../../chaos/plan.js';

const to = 'ada@example.org';
const record = { subject: 'One' };
const inbound = { direction: 'Inbound', subject: 'One', correspondent: to } as const;
const sessions = [{ to, start: 10_000, end: 10_070 }];
const arrival = { subject: 'Re: One', at: 10_050 };
const kill: Hit = { kind: 'worker', signal: 'SIGKILL', at: 10_060 };

const replyIs = (status: 'Sent' | 'Unknown' | 'Sending') => ({
  emails: [inbound, { direction: 'Outbound', subject: 'Re: One', correspondent: to, status } as const],
});
const received = (...replies: (typeof arrival)[]) => ({ smtp: { sessions, replies } });
const sound: Evidence = {
  subjects: ['One'],
  records: [record],
  ...replyIs('Sent'),
  ...received(arrival),
  hits: [kill],
};

describe('the audit of a chaos run', () => {
  it.each<[string, Partial<Evidence>, string[]]>([
    ['one record and one reply', {}, []],
    ['no record', { records: [] }, ['lost']],
    ['a Sent reply that never arrived', received(), ['lost']],
    ['two records', { records: [record, record] }, ['doubledRecords']],
    ['a reply that arrived twice', received(arrival, arrival), ['doubledReplies']],
    ['a reply left Sending', replyIs('Sending'), ['unsettledReplies']],
    ['Unknown at a kill, arrived', replyIs('Unknown'), []],
    ['Unknown at a kill, not arrived', { ...replyIs('Unknown'), ...received() }, []],
    ['Unknown after a kill', { ...replyIs('Unknown'), hits: [{ ...kill, at: 9_000 }] }, ['needlessUnknowns']],
    ['Unknown long before a kill', { ...replyIs('Unknown'), hits: [{ ...kill, at: 20_000 }] }, ['needlessUnknowns']],
    ['Unknown at a SIGTERM', { ...replyIs('Unknown'), hits: [{ ...kill, signal: 'SIGTERM' }] }, ['needlessUnknowns']],
  ])('judges %s', (_, change, expected) => {
    const faults = Object.entries(audit({ ...sound, ...change }));
    expect(faults.filter(([, subjects]) => subjects.length > 0).map(([name]) => name)).toEqual(expected);
  });
});

describe('the plan of a chaos run', () => {
  const shape = { messages: 100, kills: 8, seed: 'a', servers: 2, workers: 3, rolling: true };

  it('follows from its seed', () => {
    expect(planBlows(shape)).toEqual(planBlows(shape));
    expect(planBlows(shape)).not.toEqual(planBlows({ ...shape, seed: 'b' }));
  });

  it('restarts each server and worker in turn when it rolls', () => {
    const restarts = planBlows(shape).filter(({ signal }) => signal === 'SIGTERM');
    expect(restarts.map(({ kind, instance }) => kind + instance).join()).toBe(
      'server0,server1,worker0,worker1,worker2',
    );
  });
});
