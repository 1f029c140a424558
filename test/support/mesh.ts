import type { Db } from 'mongodb';
import { ADMIN } from '../../src/mesh/caller.js';
import type { Mesh, MeshStore } from '../../src/mesh/mesh.js';
import type { BuiltInType } from '../../src/mesh/node-type.js';
import { openMesh } from '../../src/mesh/open-mesh.js';
import { testDb } from './database.js';

export interface TestMesh {
  store: MeshStore;
  admin: Mesh;
  db: Db;
  close(): Promise<void>;
}

/** An empty mesh on a database of its own. */
export async function openTestMesh({ builtInTypes }: { builtInTypes?: BuiltInType[] } = {}): Promise<TestMesh> {
  const { db, close } = await testDb();
  const store = await openMesh({ db, builtInTypes });
  return { store, admin: store.as(ADMIN), db, close };
}
