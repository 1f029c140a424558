import type { ComponentChildren, VNode } from 'preact';
import { isObject } from '../../../common/json.js';
import { nodePage } from '../addresses.js';
import { formatDay, formatMoment, humanise } from '../format.js';

/** Strict enough to leave out `N/A`, `AB/26/7` and `text/html`. */
const MESH_PATH = /^[A-Z][a-z][\w-]*\/[A-Z_][\w-]+(\/[\w.-]+)*$/;
const DAY = /^\d{4}-\d\d-\d\d$/;
const MOMENT = /^\d{4}-\d\d-\d\dT\d\d:\d\d[\d:.]*(Z|[+-]\d\d:\d\d)$/;

export function Facts({ facts }: { facts: [label: string, value: ComponentChildren][] }): VNode {
  return (
    <dl class="facts">
      {facts.map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

/** Any JSON value, for a reader who has never seen JSON. */
export function Value({ of: value }: { of: unknown }): VNode {
  if (isBlank(value)) return <span class="muted">–</span>;
  if (Array.isArray(value)) {
    return (
      <ul class="values">
        {value.map((item: unknown, index) => (
          <li key={index}>
            <Value of={item} />
          </li>
        ))}
      </ul>
    );
  }
  if (isObject(value))
    return <Facts facts={Object.entries(value).map(([key, item]) => [humanise(key), <Value of={item} />])} />;
  if (typeof value === 'string' && MESH_PATH.test(value)) return <a href={nodePage(value)}>{value}</a>;
  return <span class="text">{wordsFor(value as string | number | boolean)}</span>;
}

function isBlank(value: unknown): boolean {
  return (
    value === undefined ||
    value === null ||
    value === '' ||
    (typeof value === 'object' && Object.keys(value).length === 0)
  );
}

export function wordsFor(value: string | number | boolean): string {
  if (typeof value === 'boolean') return value ? 'Yes' : 'No';
  if (typeof value === 'number') {
    const mayBeYear = value >= 1900 && value <= 2100;
    return value.toLocaleString(undefined, { maximumFractionDigits: 20, useGrouping: !mayBeYear });
  }
  // `Date` takes 30 February for a day in March.
  if (DAY.test(value) && new Date(value).toJSON()?.startsWith(value)) return formatDay(value);
  return MOMENT.test(value) && !Number.isNaN(Date.parse(value)) ? formatMoment(value) : value;
}

/** Tools take and give JSON as text. */
export function unpacked(value: unknown): unknown {
  if (isObject(value)) return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, unpacked(item)]));
  if (typeof value !== 'string' || !/^[[{]/.test(value)) return value;
  try {
    return JSON.parse(value);
  } catch {
    return value;
  }
}
