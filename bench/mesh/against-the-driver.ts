import type { MeshNode } from '../../src/mesh/node.js';
import { pathKey } from '../../src/mesh/paths.js';
import { toDocument } from '../../src/mesh/storage/node-document.js';
import { race } from '../support/measure.js';
import { checkRatio, count, duration, note, section } from '../support/report.js';
import type { Sized } from './filled-mesh.js';
import { sampleNode } from './sample-nodes.js';

// The driver works on plain copies of the same nodes, in collections with no index but _id.

type Plain = MeshNode & { _id: string };

const READS = 2000;
const WRITES = 400;

const plain = (node: MeshNode): Plain => ({ _id: pathKey(node.path), ...node });

export async function againstTheDriver(sized: Sized): Promise<void> {
  section(`Against the raw driver, at ${count(sized.size)} nodes`);
  await Promise.all(['rawNodes', 'rawVersions'].map((name) => sized.db.createCollection(name)));
  await reads(sized);
  await writes(sized);
}

async function reads({ size, db, mesh }: Sized): Promise<void> {
  const raw = db.collection<Plain>('rawNodes');
  const length = Math.min(READS, size);
  const nodes = Array.from({ length }, (_, n) => plain(sampleNode(Math.floor((n * size) / length), size)));
  await raw.insertMany(nodes);
  const times = await race(2 * length, {
    get: (round) => mesh.get(nodes[round % length]!.path),
    raw: (round) => raw.findOne({ _id: nodes[round % length]!._id }),
  });
  checkRatio('Get / findOne', times.get, times.raw, 1.5);
}

async function writes({ size, db, mesh }: Sized): Promise<void> {
  const transaction = (node: MeshNode, into = 'rawNodes', document: { _id: string } = plain(node)) =>
    db.client.withSession((session) =>
      session.withTransaction(async () => {
        const nodes = db.collection<{ _id: string }>(into);
        if (node.version === 1) await nodes.insertOne(document, { session });
        else await nodes.replaceOne({ _id: document._id }, document, { session });
        const version = { ...node, _id: `${document._id} ${node.version}` };
        await db.collection<Plain>('rawVersions').insertOne(version, { session });
      }),
    );
  const fresh = (round: number) => sampleNode(size + round, size);

  const creates = await race(WRITES, {
    create: (round) => mesh.create(fresh(round)),
    raw: (round) => transaction(fresh(round)),
    // Other words than those of `create`, so that neither finds its index pages warmed by the other.
    indexed: (round) => transaction(fresh(WRITES + round), 'nodes', toDocument(fresh(WRITES + round))),
  });
  checkRatio('Create / two-document transaction', creates.create, creates.raw, 2);
  note('', `the search form and its indexes alone add ${duration(creates.indexed - creates.raw)}`);

  const patches = await race(WRITES, {
    patch: (round) => mesh.patch(fresh(round).path, { content: { status: 'Reviewed' } }),
    raw: (round) => transaction({ ...fresh(round), version: 2 }),
  });
  checkRatio('Patch / two-document transaction', patches.patch, patches.raw, 2);
}
