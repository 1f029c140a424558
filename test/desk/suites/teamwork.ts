import { expect, test } from '@jest/globals';
import type { Run } from '../../../src/runs/run-schema.js';
import { answering, FAULT, MAILBOX, PLUMBER } from '../../cases/homes.js';
import { multipart, part } from '../../support/letter.js';
import { GAS, UNCLEAR, type Office } from '../office.js';

export function teamwork(office: () => Office): void {
  const titles = async (query: string, json = office().json) =>
    (await json(`/api/runs?${query}`)).items.map(({ title }: Run) => title);

  test('a run is assigned to a user or a group, takes notes, and is found by both', async () => {
    const { hire, mail, put, act } = office();
    const [eve, viewer] = [await hire('eve'), await hire('val', 'Viewer')];
    const content = { member: 'eve', groups: [{ group: 'Homes/Night' }] };
    await put('Homes/Night', { name: 'Night', nodeType: 'Group' });
    await put('Homes/Night/eve', { name: 'eve', nodeType: 'GroupMembership', content });
    const [own, shared] = [
      await mail('kestrel@x.example', UNCLEAR, { Subject: 'Own' }),
      await mail('e@x.example', 'The quince tree has fallen.', { Subject: 'Shared' }),
    ];
    expect(await titles('assignee=none')).toEqual(expect.arrayContaining(['Own', 'Shared']));
    expect(await eve.act(own.id, 'assign', { to: 'me' })).toMatchObject({ assignee: 'eve' });
    await act(shared.id, 'assign', { to: 'Homes/Night' });
    await eve.hears(shared.id, 'assigned');
    expect(await eve.bell(own.id)).toEqual([]);
    expect(await titles('assignee=me', eve.json)).toEqual(['Shared', 'Own']);
    expect(await titles('assignee=none')).not.toContain('Own');
    for (const to of ['nobody-here', 'val']) await expect(act(own.id, 'assign', { to })).rejects.toThrow(/no user or/);

    await eve.act(own.id, 'notes', { text: 'Rang about the zither.' });
    expect(await viewer.run(own.id)).toMatchObject({ notes: [{ by: 'eve' }], mayAct: false });
    expect(await titles('q=ZITHER')).toEqual(['Own']);
    expect(await titles('q=kestrel@x.example')).toEqual(['Own']);
    expect(await titles('q=quince fallen')).toEqual(['Shared']);
    expect(await titles('q=.*(')).toEqual([]);
  });

  test('urgent mail comes first, across pages', async () => {
    const { mail, json } = office();
    const urgent = await mail('f@x.example', GAS);
    await mail('g@x.example', UNCLEAR);
    const list = '/api/runs?needsPerson=true&urgentFirst=true&oldestFirst=true';
    const paged: Run[] = [];
    for (let page = await json(`${list}&limit=1`); ; page = await json(`${list}&limit=1&cursor=${page.next}`)) {
      paged.push(...page.items);
      if (!page.next) break;
    }
    expect(paged[0]!.id).toBe(urgent.id);
    expect(paged).toEqual((await json(list)).items);
  });

  test('only those whom a rule names may approve, and only they are told', async () => {
    const { hire, patch, order, mail } = office();
    const [boss, clerk] = [await hire('boss'), await hire('clerk')];
    await patch(MAILBOX, { content: { approve: [{ tool: 'Patch', when: 'status:Quoted quote:>500', by: 'boss' }] } });
    const { id, status } = await mail(PLUMBER, 'Our price is £640.', answering((await order()).job));
    expect(status).toBe('waiting');
    await boss.hears(id, 'approval');
    expect(await clerk.bell(id)).toEqual([]);
    expect((await clerk.run(id)).pending).toMatchObject({ mayApprove: false });
    await expect(clerk.act(id, 'approve')).rejects.toThrow(/403.*boss/);
    expect((await boss.act(id, 'approve')).approvals).toMatchObject([{ approved: true, by: 'boss' }]);
  });

  test('a mail is forwarded with its files, once for each key, and its run says so', async () => {
    const { mail, json, sentTo, run } = office();
    const file = part('text/csv; name=sums.csv', 'a,b', 'Content-Disposition: attachment; filename=sums.csv');
    const { id, email } = await mail('h@x.example', '', multipart('mixed', part('text/plain', UNCLEAR), file));
    const forward = (to: string) =>
      json(`/api/emails/${email}/forward`, { json: { to, body: 'Yours?' }, headers: { 'Idempotency-Key': to } });
    await expect(forward('the lawyer')).rejects.toThrow(/someone@example.org/);
    await forward('Law <law@firm.example>');
    await forward('Law <law@firm.example>');
    expect(sentTo('law@firm.example')).toMatchObject([
      { email: { text: expect.stringMatching(/^Yours\?.*soup/s), attachments: [{ filename: 'sums.csv' }] } },
    ]);
    expect((await run(id)).notes).toMatchObject([{ text: 'Forwarded to law@firm.example.' }]);
  });

  test('the charts count what the list shows, by the days of a time zone', async () => {
    const { json, mail, newTenant, runs, idle } = office();
    await mail((await newTenant()).tenant, FAULT);
    await idle();
    const all = await runs();
    for (const timeZone of ['Pacific/Kiritimati', 'Pacific/Pago_Pago']) {
      const { items } = await json(`/api/statistics?timeZone=${timeZone}`);
      const sum = (name: string) => items.reduce((total: number, day) => total + day[name], 0);
      expect(sum('runs')).toBe(all.length);
      expect(sum('withoutPerson')).toBe(all.filter(({ kind, status }) => kind === 'event' && status === 'done').length);
      expect(items.at(-1).day).toBe(new Date(all[0]!.createdAt).toLocaleDateString('sv', { timeZone }));
    }
  });

  test('a page comes back with all that was deleted along with it, and nothing else', async () => {
    const { put, api, json, node } = office();
    for (const path of ['Homes/Shed', 'Homes/Shed/Old', 'Homes/Shed/Rake'])
      await put(path, { name: 'Shed', nodeType: 'Markdown' });
    await json('/api/content/Homes/Shed/Rake/content/a.txt', { method: 'PUT', body: 'tines' });
    for (const path of ['Homes/Shed/Old', 'Homes/Shed']) await api(`/api/nodes/${path}`, { method: 'DELETE' });
    const listed = async () => (await json('/api/deleted?basePath=Homes/Shed')).items.map(({ path }) => path);
    expect(await listed()).toContain('Homes/Shed');
    expect(await listed()).not.toContain('Homes/Shed/Rake');
    expect(await json('/api/deleted/Homes/Shed/restore', { json: {} })).toEqual({ restored: 2, leftDeleted: [] });
    expect(await (await api('/api/content/Homes/Shed/Rake/content/a.txt')).text()).toBe('tines');
    await expect(node('Homes/Shed/Old')).rejects.toThrow(/404/);
    expect(await listed()).toEqual(['Homes/Shed/Old']);
  });
}
