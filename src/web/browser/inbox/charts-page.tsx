import { ChartColumn } from 'lucide-preact';
import type { VNode } from 'preact';
import { useLocation } from 'preact-iso/router';
import type { RunDay } from '../../../runs/run-schema.js';
import { withQuery } from '../addresses.js';
import type { Items } from '../api/client.js';
import { useGet } from '../api/use-load.js';
import { formatCost, formatDay, formatSeconds } from '../format.js';
import { PageHeader, Tabs } from '../ui/layout.js';
import { Empty, Loaded } from '../ui/states.js';

const PERIODS = [7, 30, 90];
const TIME_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

interface Measure {
  title: string;
  /** Of one day, or of the whole period. */
  of: (days: RunDay[]) => number;
  format: (value: number) => string;
}

const sum = (days: RunDay[], of: (day: RunDay) => number): number => days.reduce((total, day) => total + of(day), 0);
const runsOf = (days: RunDay[]): number => sum(days, ({ runs }) => runs);
const perRun = (days: RunDay[], of: (day: RunDay) => number): number => sum(days, of) / (runsOf(days) || 1);

const MEASURES: Measure[] = [
  { title: 'Runs', of: runsOf, format: (count) => count.toLocaleString() },
  {
    title: 'Handled without a person',
    of: (days) => perRun(days, ({ withoutPerson }) => withoutPerson),
    format: (share) => `${Math.round(share * 100)}%`,
  },
  {
    title: 'Mean time of a run',
    of: (days) => perRun(days, (day) => day.meanSeconds * day.runs),
    format: formatSeconds,
  },
  { title: 'Model cost', of: (days) => sum(days, ({ costUsd }) => costUsd), format: formatCost },
];

export function ChartsPage(): VNode {
  const { query } = useLocation();
  const period = PERIODS.find((days) => String(days) === query.days) ?? 30;
  const statistics = useGet<Items<RunDay>>(withQuery('/api/statistics', { days: period, timeZone: TIME_ZONE }));
  const tabs = PERIODS.map((days) => ({ href: `/_charts?days=${days}`, label: `${days} days` }));
  return (
    <>
      <PageHeader title="Charts">
        <span>
          The same runs as in <a href="/_runs">the list</a>, by the day in {TIME_ZONE.replaceAll('_', ' ')}. A review
          counts as a person.
        </span>
      </PageHeader>
      <Tabs label="Period" tabs={tabs} current={`/_charts?days=${period}`} />
      <Loaded from={statistics}>
        {({ items }) =>
          items.length === 0 ? (
            <Empty icon={ChartColumn} title="No runs in this period">
              Choose a longer one.
            </Empty>
          ) : (
            <div class="charts">
              {MEASURES.map((measure) => (
                <DayChart key={measure.title} measure={measure} days={items} period={period} />
              ))}
            </div>
          )
        }
      </Loaded>
    </>
  );
}

function DayChart({ measure, days, period }: { measure: Measure; days: RunDay[]; period: number }): VNode {
  const bars = Array.from({ length: period }, (_, index) => {
    const today = new Date();
    const date = new Date(Date.UTC(today.getFullYear(), today.getMonth(), today.getDate() - (period - 1 - index)))
      .toISOString()
      .slice(0, 10);
    const value = measure.of(days.filter(({ day }) => day === date));
    return { date, value, label: `${formatDay(date)}: ${measure.format(value)}` };
  });
  const top = Math.max(...bars.map(({ value }) => value));
  const spoken = bars.filter(({ value }) => value > 0).map(({ label }) => label);
  return (
    <section class="card padded stack tight">
      <h2 class="muted">{measure.title}</h2>
      <div class="spread">
        <strong class="figure">{measure.format(measure.of(days))}</strong>
        {top > 0 && <small>Highest day: {measure.format(top)}</small>}
      </div>
      <div class="columns" role="img" aria-label={spoken.join('; ') || 'Zero on every day'}>
        {bars.map(({ date, value, label }) => (
          <span
            key={date}
            title={label}
            class={value ? '' : 'zero'}
            style={{ height: `${(value / (top || 1)) * 100}%` }}
          />
        ))}
      </div>
      <div class="spread">
        <small>{bars[0] && formatDay(bars[0].date)}</small>
        <small>Today</small>
      </div>
    </section>
  );
}
