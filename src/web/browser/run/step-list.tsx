import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { isObject } from '../../../common/json.js';
import type { Step } from '../../../runs/run-schema.js';
import { formatCost } from '../format.js';
import { Badge } from '../ui/layout.js';
import { Facts, unpacked, Value } from '../ui/value.js';
import { VersionLinks } from '../ui/version-links.js';

export function StepList({ steps }: { steps: Step[] }): VNode {
  return (
    <div class="stack tight">
      {steps.map((step) => (
        <StepDetails key={step.id} step={step} />
      ))}
    </div>
  );
}

export function StepDetails({ step }: { step: Step }): VNode {
  const [isOpen, setOpen] = useState(false);
  const { label, input, text, read, wrote, usage, model, refused, isError } = step;
  const facts: [string, unknown, VNode | string][] = [
    ['Asked', input, <Value of={unpacked(input)} />],
    ['Answer', text, <pre tabIndex={0}>{text}</pre>],
    ['Read', read.length, <VersionLinks to={read} />],
    ['Wrote', wrote.length, <VersionLinks to={wrote} />],
    ['Model', model, model ?? ''],
    ['Cost', usage?.costUsd, formatCost(usage?.costUsd ?? 0)],
  ];
  return (
    <details class="fold step" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        {label} {isObject(input) && typeof input.query === 'string' && `for ${input.query}`}{' '}
        {(refused || isError) && <Badge tone="bad">{refused ? 'Refused' : 'Error'}</Badge>}
      </summary>
      {isOpen && <Facts facts={facts.filter(([, present]) => present).map(([name, , shown]) => [name, shown])} />}
    </details>
  );
}
