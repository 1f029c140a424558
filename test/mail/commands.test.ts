import { afterAll, beforeAll, expect, it } from '@jest/globals';
import type { CommandStartedEvent } from 'mongodb';
import { letter } from '../support/letter.js';
import { sharedMongoDb } from '../support/services.js';
import { startSmtp, type Smtp } from '../support/smtp.js';
import { openRig, type Rig } from './rig.js';

let rig: Rig;
let smtp: Smtp;
beforeAll(async () => {
  const uri = new URL((await sharedMongoDb()).uri);
  uri.searchParams.set('monitorCommands', 'true');
  [rig, smtp] = await Promise.all([openRig({ MONGODB_URI: uri.href }), startSmtp()]);
});
afterAll(() => Promise.all([rig.close(), smtp.stop()]));

async function counted<Result>(work: () => Promise<Result>): Promise<[Result, string[]]> {
  const commands: string[] = [];
  const note = ({ commandName, command }: CommandStartedEvent) =>
    commands.push(`${commandName} ${command[commandName]}`);
  rig.db.client.on('commandStarted', note);
  const result = await work().finally(() => rig.db.client.off('commandStarted', note));
  return [result, commands];
}

it('takes in a mail, stores its reply and sends that in few commands, with one transaction each', async () => {
  const desk = await rig.addMailbox({ smtp: smtp.settings });
  async function handle(From: string) {
    const [run, intake] = await counted(() => desk.post(letter({ From })));
    const reply = { email: run.email!, body: 'Thanks.', key: 'k', author: { runId: run.id }, isReleased: true };
    const [path, storing] = await counted(() => rig.mail.storeReply(reply));
    const [outcome, sending] = await counted(() => rig.mail.deliver(path));
    expect(outcome).toBe('Sent');
    return [intake, storing, sending];
  }
  // The first fills the caches.
  await handle('first@example.org');
  const stages = await handle('second@example.org');
  for (const [n, most] of [11, 8, 10].entries()) expect(stages[n]!.slice(most)).toEqual([]);
  expect(stages.map((commands) => commands.filter((name) => name.startsWith('commit')).length)).toEqual([1, 1, 1]);
});
