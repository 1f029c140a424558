import { Table2 } from 'lucide-preact';
import type { VNode } from 'preact';
import type { AreaPayload } from '../../../mesh/addresses/areas.js';
import { nodePage, searchPage } from '../addresses.js';
import { humanise } from '../format.js';
import { UncheckedBadge } from '../review/unchecked.js';
import { Scroller } from '../ui/layout.js';
import { Empty } from '../ui/states.js';
import { Facts, Value, wordsFor } from '../ui/value.js';

type Of<Kind> = Extract<AreaPayload, { kind: Kind }>;

export function AreaData({ area }: { area: Of<'fields' | 'table' | 'chart'> }): VNode | null {
  if (area.kind === 'fields') {
    if (area.fields.length === 0) return null;
    return (
      <div class="card padded">
        <Facts facts={area.fields.map(({ label, value }) => [label, <Value of={value} />])} />
      </div>
    );
  }
  if ((area.kind === 'table' ? area.rows : area.groups).length === 0) {
    return (
      <Empty icon={Table2} title="Nothing to show">
        This view fills up as soon as a record matches it.
      </Empty>
    );
  }
  return (
    <div class="stack">
      {area.kind === 'table' ? <NodeTable columns={area.columns} rows={area.rows} /> : <BarChart area={area} />}
      {area.truncated && (
        <p class="muted">
          More match than are shown. <a href={searchPage(area.query)}>Page through them all</a>
        </p>
      )}
    </div>
  );
}

export function NodeTable({ columns, rows }: Pick<Of<'table'>, 'columns' | 'rows'>): VNode {
  const alignment = (name: string): string | undefined =>
    rows.some((row) => typeof row[name] === 'number') ? 'right' : undefined;
  const aligned = columns.map((column) => ({ ...column, align: alignment(column.name) }));
  return (
    <Scroller>
      <table class="grid">
        <thead>
          <tr>
            {aligned.map(({ name, label, align }) => (
              <th key={name} class={align}>
                {label}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={row.path}>
              {aligned.map(({ name, align }, index) => (
                <td key={name} class={align}>
                  {index === 0 ? (
                    <a href={nodePage(String(row.path))}>
                      <span class="text">
                        {wordsFor(
                          typeof row[name] === 'string' || typeof row[name] === 'number' ? row[name] : String(row.path),
                        )}
                      </span>
                    </a>
                  ) : (
                    <Value of={row[name]} />
                  )}
                  {index === 0 && row.unchecked === true && (
                    <>
                      {' '}
                      <UncheckedBadge path={String(row.path)} />
                    </>
                  )}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </Scroller>
  );
}

/** A table with bars in it, so a screen reader gets the same figures. */
function BarChart({ area: { groups, groupBy, measure } }: { area: Of<'chart'> }): VNode {
  const top = groups.reduce((most, { value }) => Math.max(most, Math.abs(value)), 0) || 1;
  return (
    <div class="card padded">
      <table class="bars">
        <thead>
          <tr>
            <th>{humanise(groupBy)}</th>
            <th>{measure}</th>
          </tr>
        </thead>
        <tbody>
          {groups.map(({ label, value }) => (
            <tr key={label}>
              <th scope="row">{label}</th>
              <td>
                <span
                  class={value < 0 ? 'bar negative' : 'bar'}
                  style={{ width: `${(Math.abs(value) / top) * 70}%` }}
                />
                {value.toLocaleString()}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
