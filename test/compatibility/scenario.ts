// The work whose traces a release's fixtures keep. When a release stores something new, add it here.
import { handleSamples } from '../../src/runtime/content/samples.js';
import { fail, say, together, use } from '../support/anthropic.js';
import { MOTOR_RULES, motorRulesFor, reportOf } from '../support/claims.js';
import type { TestPlatform } from '../support/platform.js';
import { gate, type Scripted } from '../support/scripted.js';
import { startSmtp } from '../support/smtp.js';
import { CLAIMS_MAILBOX, rawMail, until, workAt } from '../support/work.js';
import type { workAtDesk } from './scenario-desk.js';

/** What the tests take up again. Release 0.1.0 has no `desk`. */
export type Landmarks = Awaited<ReturnType<typeof workWithEngine>> &
  Awaited<ReturnType<typeof workWithModel>> &
  Partial<Awaited<ReturnType<typeof workAtDesk>>>;

type Work = ReturnType<typeof workAt>;

export async function workWithEngine({ platform, api }: TestPlatform) {
  const work = workAt(api);
  for await (const run of handleSamples(platform, { wanted: true })) await work.run(run.id);
  await editByHand(work);
  await runScript(work);
  await rehearseAndRecall(work);
  await sendReply(work);

  const mail = rawMail(await reportOf(work, 1));
  const { id, wrote } = await work.postRaw(mail);
  const { rawToken } = await work.json('/api/tokens', { json: { label: 'Kept' } });
  return { filed: { runId: id, claim: wrote[0]!.path, mail }, token: rawToken as string, deleted: ['Lab/Gone'] };
}

async function editByHand({ put, patch, json }: Work) {
  await put('Lab', { name: 'Lab', nodeType: 'Space' });
  await put('Lab/Note', { name: 'Note', nodeType: 'NodeType', content: {} });
  const content = { $ref: 'a', 'dotted.key': [null, 1.5, 2 ** 40, { é: '日本' }] };
  await put('Lab/Odd', { name: 'Odd keys', nodeType: 'Lab/Note', content });
  await patch('Lab/Odd', { name: 'Odd keys, renamed' });
  const body = Buffer.from(Array.from({ length: 300_000 }, (_, index) => index % 251));
  await json('/api/content/Lab/Odd/content/bytes.bin', { method: 'PUT', body });
  await put('Lab/Here', { name: 'Moved', nodeType: 'Markdown', content: 'Soon moved.' });
  await json('/api/tools/move', { json: { sourcePath: 'Lab/Here', targetPath: 'Lab/There' } });
  await put('Lab/Gone', { name: 'Gone', nodeType: 'Markdown', content: 'Soon deleted.' });
  await json('/api/nodes/Lab/Gone', { method: 'DELETE' });
}

async function runScript({ put, json, node }: Work) {
  const code =
    "mesh.create({ namespace: 'Lab', id: 'Scripted', name: 'Scripted', nodeType: 'Lab/Note', content: {} });";
  await put('Lab/Script', { name: 'Script', nodeType: 'Code', content: { code, isExecutable: true } });
  const { text } = await json('/api/tools/execute_script', { json: { path: 'Lab/Script' } });
  await until(async () => (await node(JSON.parse(text).activityPath)).content.status === 'Succeeded');
}

async function rehearseAndRecall(work: Work) {
  const edit = await motorRulesFor(work, 'Vehicles');
  await work.json('/api/rehearsals?wait=60', { json: { edits: [edit], limit: 2 } });
  const { version } = await work.patch(MOTOR_RULES, edit.fields);
  await work.post(await reportOf(work, 2));
  await work.patch(MOTOR_RULES, (await motorRulesFor(work, 'Motor')).fields);
  await work.json('/api/recalls?wait=60', { json: { path: MOTOR_RULES, version, confirm: true, handleAgain: true } });
}

async function sendReply(work: Work) {
  const smtp = await startSmtp();
  await work.patch(CLAIMS_MAILBOX, { content: { replies: 'approve', smtp: smtp.settings } });
  await work.act((await work.post(await reportOf(work, 3))).id, 'approve');
  await until(() => smtp.received.length);
  await work.patch(CLAIMS_MAILBOX, { content: { replies: 'draft', smtp: null } });
  await smtp.stop();
}

export async function workWithModel(work: Scripted) {
  const start = (agentName: string, task: string, wait?: number) =>
    work.start({ task, agentName, contextPath: 'Lab' }, wait);
  const agent = (id: string, content: object) =>
    work.put(`Lab/Agent/${id}`, {
      name: id,
      nodeType: 'Agent',
      content: { plugins: ['Mesh'], instructions: 'Work.', ...content },
    });
  const note = (id: string, amount = 1) =>
    use('Create', { node: { id, namespace: 'Lab', name: id, nodeType: 'Lab/Note', content: { amount } } });
  const delegate = (task: string) => use('delegate_to_agent', { agentName: 'Worker', task });

  const delegates = [work.script(note('Delegated'), say('One.')), work.script(fail(401))].map(delegate);
  await start('Assistant', work.script(together(...delegates), say('One of two.')));
  await start('Worker', work.script(fail(401)));
  await start('Worker', work.script(use('Escalate', { reason: 'A person must decide.' })));

  await agent('Brief', { maxTurns: 1 });
  await work.act((await start('Brief', work.script(note('Retried'), say('Finished.')))).id, 'retry');

  const held = gate(say('Too late.'));
  const cancelled = await start('Assistant', work.script(delegate(work.script(held.line))), 0);
  await held.reached;
  await work.act(cancelled.id, 'cancel');
  held.open();

  await agent('Careful', { approve: [{ tool: 'Create', when: 'amount:>100' }] });
  await work.act((await start('Careful', work.script(note('Refused', 900), say('Left.')))).id, 'reject');
  await work.act((await start('Careful', work.script(note('Approved', 700), say('Done.')))).id, 'approve');
  const waiting = await start('Careful', work.script(note('Small', 5), note('Large', 500), say('Both.')));
  return { waiting: { runId: waiting.id, wrote: 'Lab/Small', wouldWrite: 'Lab/Large' } };
}
