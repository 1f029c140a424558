import { expect } from '@jest/globals';
import type { Db } from 'mongodb';
import type { MeshNode } from '../../../src/mesh/node.js';
import { idOf, parentOf } from '../../../src/mesh/paths.js';
import { evaluate, parseQuery, type QueryOptions } from '../../../src/mesh/query/index.js';
import { NODE_INDEXES, toDocument, type NodeDocument } from '../../../src/mesh/storage/node-document.js';
import { searchNodes } from '../../../src/mesh/storage/search.js';
import { uniqueName } from '../../support/services.js';

export function node(path: string, fields: Partial<MeshNode> = {}): MeshNode {
  return {
    id: idOf(path),
    ...(parentOf(path) && { namespace: parentOf(path) }),
    path,
    name: idOf(path),
    nodeType: 'Thing',
    version: 1,
    createdDate: '2030-01-01T00:00:00.000Z',
    createdBy: 'admin',
    lastModified: '2030-01-01T00:00:00.000Z',
    lastModifiedBy: 'admin',
    ...fields,
  };
}

export async function store(db: Db, nodes: MeshNode[]) {
  const collection = db.collection<NodeDocument>(uniqueName());
  await collection.createIndexes(NODE_INDEXES);
  await collection.insertMany(nodes.map(toDocument));
  return collection;
}

export type Search = (query: string, options?: QueryOptions) => Promise<{ paths: string[]; next?: string }>;

/** A search that runs on MongoDB and on the evaluator, and fails if their pages or cursors differ. */
export async function bothEngines(db: Db, nodes: MeshNode[]): Promise<Search> {
  const collection = await store(db, nodes);
  return async (text, options) => {
    const query = parseQuery(text);
    const [stored, plain] = [await searchNodes(collection, query, options), evaluate(nodes, query, options)].map(
      ({ items, next }) => ({ paths: items.map(({ path }) => path), next }),
    );
    expect(stored).toEqual(plain);
    return stored!;
  };
}
