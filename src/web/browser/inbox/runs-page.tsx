import { Inbox } from 'lucide-preact';
import type { VNode } from 'preact';
import { useLocation } from 'preact-iso/router';
import type { Run } from '../../../runs/run-schema.js';
import { withQuery } from '../addresses.js';
import { useMe } from '../api/lookups.js';
import { RUN_STATES } from '../run/run-status.js';
import { useColleagues } from '../run/teamwork.js';
import { Field, Form } from '../ui/controls.js';
import { PageHeader, Tabs } from '../ui/layout.js';
import { Paged } from '../ui/paged.js';
import { Empty } from '../ui/states.js';
import { SelectField } from '../ui/text-field.js';
import { LIVE_MS, RunRows } from './run-rows.js';

export function RunsPage(): VNode {
  const { query, route } = useLocation();
  const { status, needsPerson, review, pinned, assignee, q } = query;
  const filter = { status, needsPerson, review, pinned };
  const pageOf = (chosen?: Record<string, string | undefined>): string =>
    withQuery('/_runs', { assignee, q, ...chosen });
  const isWaiting = Boolean(needsPerson ?? review) || undefined;
  const known = useColleagues(useMe()?.edits[0]).map(({ id, name }) => [id, name] as const);
  const whose = new Map([
    [assignee ?? '', assignee ?? ''],
    ['', 'Anybody'],
    ['me', 'Me'],
    ['none', 'Nobody'],
    ...known,
  ]);
  const tabs = [
    { href: pageOf(), label: 'All' },
    { href: pageOf({ needsPerson: 'true' }), label: 'Needs a person' },
    { href: pageOf({ review: 'open' }), label: 'To review' },
    { href: pageOf({ pinned: 'true' }), label: 'Pinned' },
    ...Object.entries(RUN_STATES).map(([key, { label }]) => ({ href: pageOf({ status: key }), label })),
  ];
  return (
    <>
      <PageHeader title="Runs" trail={[{ href: '/', name: 'Inbox' }]} />
      <Tabs label="Status" tabs={tabs} current={pageOf(filter)} />
      <Form class="inline-form" onSubmit={(field) => route(pageOf({ ...filter, q: field('q') }))}>
        <Field label="Sender, subject or words">
          {(control) => <input {...control} key={q} name="q" type="search" defaultValue={q} />}
        </Field>
        <button>Find</button>
        <SelectField
          label="Assigned to"
          value={assignee}
          choices={[...whose]}
          onChange={(chosen) => route(pageOf({ ...filter, assignee: chosen }))}
        />
      </Form>
      <Paged<Run>
        url={withQuery('/api/runs', {
          limit: 50,
          ...filter,
          assignee,
          q,
          urgentFirst: isWaiting,
          oldestFirst: isWaiting,
        })}
        everyMs={LIVE_MS}
        empty={
          <Empty icon={Inbox} title="No such runs">
            {pinned
              ? 'A reviewed mail can be pinned on the page of its run.'
              : 'Choose another status, another person or fewer words.'}
          </Empty>
        }
      >
        {(runs) => <RunRows runs={runs} />}
      </Paged>
    </>
  );
}
