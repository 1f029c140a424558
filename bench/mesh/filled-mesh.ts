import type { Db } from 'mongodb';
import { ADMIN } from '../../src/mesh/caller.js';
import type { Mesh } from '../../src/mesh/mesh.js';
import { openMesh } from '../../src/mesh/open-mesh.js';
import { NODE_INDEXES, toDocument, type NodeDocument } from '../../src/mesh/storage/node-document.js';
import { sampleNode } from './sample-nodes.js';

export interface Sized {
  size: number;
  db: Db;
  mesh: Mesh;
}

const BATCH = 1000;

const claimSchema = {
  type: 'object',
  properties: {
    reference: { type: 'string' },
    status: { type: 'string' },
    amount: { type: 'number' },
    lossDate: { type: 'string', format: 'date' },
    notes: { type: 'string' },
  },
};

export async function emptyMesh(db: Db): Promise<Mesh> {
  const mesh = (await openMesh({ db })).as(ADMIN);
  const type = { namespace: 'NodeType', nodeType: 'NodeType' };
  await mesh.create({ id: 'Bench', name: 'Bench', nodeType: 'Space' });
  await mesh.create({ ...type, id: 'Claim', name: 'Claim', content: { schema: claimSchema, unique: ['reference'] } });
  await mesh.create({ ...type, id: 'Task', name: 'Task', content: {} });
  return mesh;
}

/** Stores the documents that `create` would, but without history, and builds the search indexes once at the end. */
export async function filledMesh(db: Db, size: number): Promise<Mesh> {
  const mesh = await emptyMesh(db);
  const nodes = db.collection<NodeDocument & { moment: number }>('nodes');
  for (const { name } of NODE_INDEXES) await nodes.dropIndex(name);
  let writing: Promise<unknown> = Promise.resolve();
  for (let start = 0; start < size; start += BATCH) {
    const batch = Array.from({ length: Math.min(BATCH, size - start) }, (_, offset) => ({
      ...toDocument(sampleNode(start + offset, size)),
      moment: 1,
    }));
    await writing;
    writing = nodes.insertMany(batch, { ordered: false, writeConcern: { w: 1 } });
    // Lets the driver send this batch, so that the server stores it while the next is made.
    await new Promise((resolve) => setImmediate(resolve));
  }
  await writing;
  await nodes.createIndexes(NODE_INDEXES);
  return mesh;
}
