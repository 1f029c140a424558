import { ShieldCheck } from 'lucide-preact';
import type { VNode } from 'preact';
import { plural } from '../../../common/plural.js';
import type { PurposeAutonomy } from '../../../learning/autonomy/reports.js';
import { percent } from '../../../learning/autonomy/wording.js';
import type { MailboxContent } from '../../../mail/mailbox.js';
import type { MeshNode } from '../../../mesh/node.js';
import { nodeApi, nodePage } from '../addresses.js';
import { post, request, type Items } from '../api/client.js';
import { useAction } from '../api/use-action.js';
import { useGet } from '../api/use-load.js';
import { formatMoment } from '../format.js';
import { LIVE_MS } from '../inbox/run-rows.js';
import { Field, Form } from '../ui/controls.js';
import { Badge, PageHeader, Section } from '../ui/layout.js';
import { Empty, Failure, Loaded, Notice } from '../ui/states.js';

const STATES = {
  offered: { label: 'May send', tone: 'info' },
  sends: { label: 'Sends', tone: 'good' },
  reviewed: { label: 'Needs review', tone: 'neutral' },
} as const;

export function AutonomyPage(): VNode {
  const purposes = useGet<Items<PurposeAutonomy>>('/api/autonomy', { everyMs: LIVE_MS * 5 });
  return (
    <>
      <PageHeader title="Autonomy">
        A purpose earns the right to send when its reviews show how seldom it is wrong. A sample is checked after that.
      </PageHeader>
      <Loaded from={purposes}>
        {({ items }) =>
          items.length > 0 ? (
            [...new Set(items.map(({ mailbox }) => mailbox))].map((path) => (
              <MailboxSection key={path} items={items.filter(({ mailbox }) => mailbox === path)} />
            ))
          ) : (
            <Empty icon={ShieldCheck} title="No mailbox has a purpose yet" />
          )
        }
      </Loaded>
    </>
  );
}

function MailboxSection({ items }: { items: PurposeAutonomy[] }): VNode | null {
  const [first] = items;
  if (!first) return null;
  const { mailbox, address, bound, sendsAll, mayChange } = first;
  return (
    <Section title={address} aside={<a href={nodePage(mailbox)}>{mailbox}</a>}>
      {sendsAll && (
        <Notice tone="warn">
          This mailbox has <code>replies: send</code>, so it sends for every purpose and none can lose that right.
        </Notice>
      )}
      <ul class="rows">
        {items.map((item) => (
          <PurposeRow key={item.purpose} item={item} />
        ))}
      </ul>
      {mayChange && <Terms mailbox={mailbox} bound={bound} />}
    </Section>
  );
}

function PurposeRow({ item }: { item: PurposeAutonomy }): VNode {
  const { mailbox, purpose, state, restarted, withdrawn, checks, mayChange } = item;
  const action = useAction();
  const isSending = state === 'sends';
  const change = (): void =>
    action.run(() => post(`/api/autonomy/${isSending ? 'take-back' : 'accept'}`, { mailbox, purpose }));
  return (
    <li class="stack tight padded" aria-label={purpose}>
      <div class="spread">
        <div class="cluster">
          <h3>{purpose}</h3>
          {!(item.sendsAll && state === 'reviewed') && <Badge tone={STATES[state].tone}>{STATES[state].label}</Badge>}
        </div>
        {state !== 'reviewed' && mayChange && (
          <button type="button" class={isSending ? undefined : 'primary'} disabled={action.busy} onClick={change}>
            {isSending ? 'Take it back' : 'Let it send'}
          </button>
        )}
        {state === 'offered' && !mayChange && <small>Whoever may change the mailbox can let it send.</small>}
      </div>
      <p>{figuresInWords(item)}</p>
      {restarted && (
        <small>
          Counted since {formatMoment(restarted.at)}. {restarted.reason}
        </small>
      )}
      {(isSending || checks.open > 0) && (
        <small>
          {isSending && checksInWords(checks)}{' '}
          {checks.open > 0 && <a href="/_checks">{plural(checks.open, 'check')} waiting</a>}
        </small>
      )}
      {checks.isUnwatched && <Notice tone="warn">Nobody answers its checks, so nobody would see it fail.</Notice>}
      {withdrawn && !isSending && (
        <Notice tone={state === 'offered' ? 'neutral' : 'warn'}>
          It lost the right to send on {formatMoment(withdrawn.at)}. {withdrawn.reason}
        </Notice>
      )}
      <Failure problem={action.problem} />
    </li>
  );
}

function figuresInWords({ reviews, unchanged, lowerBound, bound, moreNeeded }: PurposeAutonomy): string {
  const counted =
    reviews === 0
      ? 'No reviews under the present rules and model.'
      : `Unchanged in ${unchanged} of ${plural(reviews, 'review')}, so it is right at least ${percent(lowerBound)} of the time.`;
  const rest = moreNeeded > 0 ? `, which takes ${moreNeeded} more unchanged in a row` : '';
  return `${counted} It needs ${percent(bound)}${rest}.`;
}

function checksInWords({ every, right, wrong }: PurposeAutonomy['checks']): string {
  const pace =
    ['No sent mail is checked.', 'Every sent mail is checked.'][every] ?? `One sent mail in ${every} is checked.`;
  return right + wrong > 0 ? `${pace} Of those, ${right} right and ${wrong} wrong.` : pace;
}

function Terms({ mailbox, bound }: Pick<PurposeAutonomy, 'mailbox' | 'bound'>): VNode {
  const node = useGet<MeshNode<MailboxContent>>(nodeApi(mailbox));
  const action = useAction();
  function save(field: (name: string) => string): void {
    const every = field('checkEvery');
    const autonomy = {
      bound: Math.round(Number(field('bound')) * 10) / 1000,
      checkEvery: every ? Number(every) : null,
    };
    action.run(() => request(nodeApi(mailbox), { method: 'PATCH', json: { content: { autonomy } } }));
  }
  return (
    <details>
      <summary>Change the bound or the sample</summary>
      <Loaded from={node}>
        {({ content }) => (
          <Form class="narrow stack" onSubmit={save}>
            <Field label="The bound, in percent" hint="A purpose must be proven right this often before it is offered.">
              {(control) => (
                <input
                  {...control}
                  name="bound"
                  type="number"
                  required
                  min={50}
                  max={99.9}
                  step={0.1}
                  defaultValue={Math.round(bound * 1000) / 10}
                />
              )}
            </Field>
            <Field
              label="Check one sent mail in"
              hint="10 by default, and 0 for none. After a change or a mistake, three times as many are checked."
            >
              {(control) => (
                <input
                  {...control}
                  name="checkEvery"
                  type="number"
                  min={0}
                  defaultValue={content?.autonomy?.checkEvery}
                />
              )}
            </Field>
            <Failure problem={action.problem} />
            <div>
              <button disabled={action.busy}>Save</button>
            </div>
          </Form>
        )}
      </Loaded>
    </details>
  );
}
