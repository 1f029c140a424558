import type { Document } from 'mongodb';
import type { Sort } from '../query/ast.js';
import {
  columnsOf,
  KIND,
  kindOfMissing,
  POINTS,
  SORTED_LENGTH,
  UNORDERED,
  type Order,
  type Position,
} from '../query/order.js';
import type { Plan } from '../query/plan.js';
import { NODE_ONLY } from './node-document.js';
import { readingsPath } from './search-filter.js';

/** The stages that turn matching documents into one page and the node after it. They mirror `query/order.ts`. */
export function pageStages({ order, after, limit }: Plan): Document[] {
  const columns = computedColumns(order);
  return [
    ...(columns ? [{ $project: { ...NODE_ONLY, ...columns } }] : []),
    ...(after ? [{ $match: following(after, order) }] : []),
    { $sort: Object.fromEntries(columnsOf(order)) },
    { $limit: limit + 1 },
    { $project: NODE_ONLY },
  ];
}

function computedColumns(order: Order): Document | undefined {
  switch (order.by) {
    case 'order':
      return undefined;
    case 'list':
      return { order: { $indexOfArray: [{ $literal: order.paths }, '$_id'] } };
    case 'score':
      return { score: score(order.texts) };
    case 'field':
      return { ...sortKey(order.sort), score: score(order.texts) };
  }
}

function following(position: Position, order: Order): Document {
  // Nothing comes after the unordered nodes, and without an $or the index can start right at the cursor.
  if (order.by === 'order' && position[0] === UNORDERED) return { order: UNORDERED, _id: { $gt: position[1] } };
  const columns = columnsOf(order);
  const branches = columns.map(([name, direction], index) => ({
    ...Object.fromEntries(columns.slice(0, index).map(([tied], place) => [tied, { $eq: position[place] }])),
    [name]: { [direction > 0 ? '$gt' : '$lt']: position[index] },
  }));
  return { $or: branches, ...(order.by === 'order' && { order: { $gte: position[0] } }) };
}

function score(texts: string[]): Document {
  if (texts.length === 0) return { $literal: 0 };
  const find = (field: string, text: string): Document => ({ $indexOfBytes: [`$$${field}`, { $literal: text }] });
  const points = texts.flatMap((text) => [
    {
      $switch: {
        branches: [
          { case: { $eq: [find('name', text), 0] }, then: POINTS.startOfName },
          { case: { $gt: [find('name', text), 0] }, then: POINTS.inName },
        ],
        default: 0,
      },
    },
    { $cond: [{ $gte: [find('path', text), 0] }, POINTS.inPath, 0] },
  ]);
  return { $let: { vars: { name: firstText('name'), path: firstText('path') }, in: { $add: points } } };
}

function sortKey(sort: Sort): Document {
  const { field, byLength } = sort;
  const first = { $first: `$${readingsPath(field)}` };
  const text = firstText(field);
  const byType = (number: unknown, instant: unknown, string: unknown, missing: unknown): Document => ({
    $switch: {
      branches: [
        { case: { $isNumber: first }, then: number },
        { case: { $eq: [{ $type: first }, 'date'] }, then: instant },
        { case: { $in: [{ $type: first }, ['string', 'object']] }, then: string },
      ],
      default: missing,
    },
  });
  if (byLength) {
    return {
      kind: byType(KIND.number, KIND.number, KIND.number, kindOfMissing(sort)),
      value: { $strLenCP: { $ifNull: [text, ''] } },
    };
  }
  return {
    kind: byType(KIND.number, KIND.instant, KIND.text, kindOfMissing(sort)),
    value: byType(first, { $toLong: first }, { $substrCP: [text, 0, SORTED_LENGTH] }, 0),
  };
}

/** The first value of a field as text, which is its first reading that is not a number or an instant. */
function firstText(field: string): Document {
  const isText = { $in: [{ $type: '$$this' }, ['string', 'object']] };
  const reading = { $first: { $filter: { input: `$${readingsPath(field)}`, cond: isText } } };
  return { $let: { vars: { reading }, in: { $ifNull: ['$$reading.as', '$$reading'] } } };
}
