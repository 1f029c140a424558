import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Page } from '../../../common/page.js';
import type { ModelState } from '../../../providers/check.js';
import { BUILT_IN } from '../../../providers/model.js';
import { post } from '../api/client.js';
import { useAction } from '../api/use-action.js';
import { useGet } from '../api/use-load.js';
import { RehearsalReport, useRehearsal } from '../editor/rehearsal.js';
import { humanise } from '../format.js';
import { Form } from '../ui/controls.js';
import { Badge, Section } from '../ui/layout.js';
import { Failure, Loaded } from '../ui/states.js';
import { TextField } from '../ui/text-field.js';
import { Facts } from '../ui/value.js';

export function Models(): VNode {
  return (
    <>
      <Serving />
      <Candidate />
    </>
  );
}

function Serving(): VNode {
  const listed = useGet<Page<ModelState>>('/api/models');
  const [tried, setTried] = useState<ModelState[]>();
  const { busy, problem, run } = useAction();
  const check = async (): Promise<void> => setTried((await post<Page<ModelState>>('/api/models/check', {})).items);
  return (
    <Section title="Models that serve">
      <Loaded from={listed}>
        {({ items }) =>
          items[0]?.engine === BUILT_IN ? (
            <p>None, so the built-in engine reads the mail. To use one, set MESHFLOW_MODEL on the server.</p>
          ) : (
            <div class="stack">
              <Facts
                facts={(tried ?? items).map((model) => [
                  `${humanise(model.tier)}${model.isFallback ? ', in an outage' : ''}`,
                  <Standing {...model} isTried={tried !== undefined} />,
                ])}
              />
              <Failure problem={problem} />
              <div>
                <button disabled={busy} onClick={() => run(check)}>
                  Try them
                </button>
              </div>
            </div>
          )
        }
      </Loaded>
    </Section>
  );
}

function Standing({ engine, notes = [], fault, isTried }: ModelState & { isTried: boolean }): VNode {
  return (
    <div>
      {engine} {isTried && <Badge tone={fault ? 'bad' : 'good'}>{fault ? 'Fails' : 'Answers'}</Badge>}
      {(fault ?? notes[0]) && <p class="muted">{fault ?? notes.join(' ')}</p>}
    </div>
  );
}

function Candidate(): VNode {
  const [typed, setTyped] = useState({ model: '', limit: '50', budget: '5' });
  const numberIn = (text: string): number => Number(text.replace(',', '.'));
  const rehearsal = useRehearsal({
    model: typed.model,
    limit: numberIn(typed.limit),
    budgetUsd: numberIn(typed.budget),
  });
  const bound = (field: keyof typeof typed): { value: string; required: true; onInput(text: string): void } => ({
    value: typed[field],
    required: true,
    onInput: (text) => setTyped({ ...typed, [field]: text }),
  });
  return (
    <>
      <Section title="Rehearse a model">
        <Form class="narrow stack" onSubmit={rehearsal.start}>
          <p>Past mail is sent to the model that you name. Nothing is written, and no reply goes out.</p>
          <TextField label="Model" hint="As provider/model. Its key must be set on the server." {...bound('model')} />
          <TextField label="How many of the latest mails" {...bound('limit')} />
          <TextField label="The most it may cost, in US dollars" {...bound('budget')} />
          <Failure problem={rehearsal.problem} />
          <div>
            <button disabled={rehearsal.busy}>Rehearse</button>
          </div>
        </Form>
      </Section>
      <RehearsalReport {...rehearsal} />
    </>
  );
}
