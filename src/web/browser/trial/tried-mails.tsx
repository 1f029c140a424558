import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Trial, TrialOutcome, TriedMail } from '../../../learning/trials/reports.js';
import { OUTCOMES, spanOf } from '../../../learning/trials/wording.js';
import { withQuery } from '../addresses.js';
import { formatMoment } from '../format.js';
import { Badge, Section } from '../ui/layout.js';
import { Paged } from '../ui/paged.js';
import type { Tone } from '../ui/states.js';
import { SelectField } from '../ui/text-field.js';
import { Value } from '../ui/value.js';
import { trialApi } from './upload.js';

const TONES: Record<TrialOutcome, Tone> = {
  handled: 'good',
  handedOver: 'warn',
  noPurpose: 'info',
  setAside: 'neutral',
  unknown: 'bad',
};
const PAGE_SIZE = 25;

export function TriedMails({ id, purposes, groups }: { id: string } & NonNullable<Trial['findings']>): VNode {
  const [chosen, choose] = useState('');
  const filter = Object.fromEntries(new URLSearchParams(chosen));
  const choices: [string, string][] = [
    ['', 'All mail'],
    ...Object.entries(OUTCOMES).map(([outcome, label]): [string, string] => [`outcome=${outcome}`, label]),
    ...purposes.map(({ purpose }): [string, string] => [
      `purpose=${encodeURIComponent(purpose)}`,
      `Purpose: ${purpose}`,
    ]),
    ...groups.map(({ number, draft }): [string, string] => [`group=${number}`, `Group: ${draft.name}`]),
  ];
  return (
    <Section title="Each mail" aside={<SelectField label="Show" value={chosen} choices={choices} onChange={choose} />}>
      <Paged<TriedMail>
        url={withQuery(`${trialApi(id)}/mails`, { ...filter, limit: PAGE_SIZE })}
        empty={<p class="muted">There is no such mail.</p>}
      >
        {(mails) => mails.map((mail) => <Mail key={mail.id} mail={mail} />)}
      </Paged>
    </Section>
  );
}

function Mail({ mail }: { mail: TriedMail }): VNode {
  const { subject, from, date, text, outcome, purposes, reason, records, calls, replies, answers } = mail;
  return (
    <details class="card padded trial-item">
      <summary>
        <Badge tone={TONES[outcome]}>{OUTCOMES[outcome]}</Badge> <strong>{subject}</strong>{' '}
        <span class="muted">{[from, date && formatMoment(date), ...purposes].filter(Boolean).join(' · ')}</span>
      </summary>
      <div class="pair">
        <div class="stack tight">
          <h3>The mail</h3>
          <p class="text">{text}</p>
        </div>
        <div class="stack tight">
          <h3>The rules</h3>
          {mail.isWithheld && <p class="muted">They used nodes that you may not read.</p>}
          {mail.wasHandled && (
            <p class="muted">Meshflow has had this mail, so it met the records as they stood then.</p>
          )}
          {reason && <p class="text">{reason}</p>}
          {records.map(({ path, created, values }) => (
            <div key={path}>
              <p class="muted text">
                Would {created ? 'create' : 'change'} {path}
              </p>
              <Value of={values} />
            </div>
          ))}
          {calls.map((call) => (
            <p key={call} class="mono text">
              {call}
            </p>
          ))}
          {replies.map((reply) => (
            <div key={reply}>
              <p class="muted">Would reply</p>
              <p class="text">{reply}</p>
            </div>
          ))}
        </div>
        <div class="stack tight">
          <h3>What was answered</h3>
          {answers.length === 0 && <p class="muted">The trial holds no answer to it.</p>}
          {answers.map((answer, index) => (
            <div key={index}>
              <p class="muted text">
                {answer.byMeshflow ? 'Meshflow' : answer.from}
                {answer.afterSeconds !== undefined && `, after ${spanOf(answer.afterSeconds)}`}
              </p>
              <p class="text">{answer.text}</p>
            </div>
          ))}
        </div>
      </div>
    </details>
  );
}
