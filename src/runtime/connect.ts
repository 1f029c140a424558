import { readFileSync } from 'node:fs';
import { Client, Connection, isGrpcServiceError, type TLSConfig } from '@temporalio/client';
import type { NativeConnection } from '@temporalio/worker';
import { MongoClient, type Db } from 'mongodb';
import { MeshflowError, messageOf } from '../common/errors.js';
import type { Settings, TemporalSettings } from './settings.js';

export interface Connections {
  mongo: MongoClient;
  db: Db;
  temporal: Client;
  close(): Promise<void>;
}

const TIMEOUT_MS = 5_000;
const MONGODB_5_WIRE_VERSION = 13;

/** Fails at once if either service cannot be used. Both clients reconnect by themselves after that. */
export async function connect(settings: Settings): Promise<Connections> {
  const { mongo, db } = await connectMongoDb(settings);
  const connection = await connectTemporal(settings.temporal).catch(async (error: unknown) => {
    await mongo.close();
    throw error;
  });
  return {
    mongo,
    db,
    temporal: new Client({ connection, namespace: settings.temporal.namespace }),
    async close() {
      await Promise.all([mongo.close(), connection.close()]);
    },
  };
}

export async function connectWorker({ temporal }: Settings): Promise<NativeConnection> {
  const { NativeConnection } = await import('@temporalio/worker');
  return NativeConnection.connect(temporalOptions(temporal)).catch((error: unknown) => {
    throw temporalFault(temporal, error);
  });
}

export async function connectMongoDb({ mongodbUri, database }: Settings): Promise<{ mongo: MongoClient; db: Db }> {
  if (!mongodbUri) throw missing('MONGODB_URI');
  const options = {
    appName: 'meshflow',
    w: 'majority',
    ignoreUndefined: true,
    serverSelectionTimeoutMS: TIMEOUT_MS,
  } as const;
  const mongo = await Promise.resolve()
    .then(() => MongoClient.connect(mongodbUri, options))
    .catch((cause: unknown) => {
      const message = `MongoDB cannot be reached: ${messageOf(cause).replace(/\.$/, '')}. Start it, or correct the address and login in MONGODB_URI.`;
      throw new MeshflowError('unavailable', message, { cause });
    });
  const fault = unfitness(await mongo.db('admin').command({ hello: 1 }));
  if (fault) {
    await mongo.close();
    throw new MeshflowError('misconfigured', `The MongoDB of MONGODB_URI ${fault}`);
  }
  const uriNamesDatabase = /:\/\/[^/]+\/[^?]/.test(mongodbUri);
  return { mongo, db: mongo.db(database ?? (uriNamesDatabase ? undefined : 'meshflow')) };
}

function unfitness(hello: { setName?: string; msg?: string; maxWireVersion?: number }): string | undefined {
  if ((hello.maxWireVersion ?? 0) < MONGODB_5_WIRE_VERSION) return 'is too old. Use version 5.0 or later.';
  if (hello.setName || hello.msg === 'isdbgrid') return undefined;
  return 'is not a replica set, which transactions need. Start mongod with --replSet rs0 and run rs.initiate() once.';
}

async function connectTemporal(settings: TemporalSettings): Promise<Connection> {
  const connection = Connection.lazy({
    ...temporalOptions(settings),
    connectTimeout: TIMEOUT_MS,
    // Without a cap, the wait between attempts grows to two minutes during an outage.
    channelArgs: { 'grpc.max_reconnect_backoff_ms': 2_000 },
  });
  try {
    await connection.ensureConnected();
    await connection.workflowService.describeNamespace({ namespace: settings.namespace });
    return connection;
  } catch (error) {
    await connection.close();
    throw temporalFault(settings, error);
  }
}

interface TemporalOptions {
  address: string;
  apiKey?: string;
  tls: TLSConfig | false;
  metadata: Record<string, string>;
}

function temporalOptions(settings: TemporalSettings): TemporalOptions {
  const { address, apiKey, namespace, tlsCertPath, tlsKeyPath, tlsCaPath, tlsServerName } = settings;
  if (!address) throw missing('TEMPORAL_ADDRESS');
  const usesTls = settings.tls ?? Boolean(apiKey ?? tlsCertPath ?? tlsCaPath);
  return {
    address,
    apiKey,
    // Temporal Cloud's regional endpoints route by this header.
    metadata: { 'temporal-namespace': namespace },
    tls: usesTls && {
      clientCertPair: tlsCertPath && tlsKeyPath ? { crt: readPem(tlsCertPath), key: readPem(tlsKeyPath) } : undefined,
      serverRootCACertificate: tlsCaPath ? readPem(tlsCaPath) : undefined,
      serverNameOverride: tlsServerName,
    },
  };
}

function readPem(path: string): Buffer {
  try {
    return readFileSync(path);
  } catch (cause) {
    throw new MeshflowError('misconfigured', `A TEMPORAL_TLS_* file cannot be read: ${messageOf(cause)}`, { cause });
  }
}

const GRPC_NOT_FOUND = 5;

function temporalFault({ address, namespace }: TemporalSettings, cause: unknown): MeshflowError {
  if (isGrpcServiceError(cause) && Number(cause.code) === GRPC_NOT_FOUND) {
    const message = `Temporal at ${address} has no namespace "${namespace}". Create it, or correct TEMPORAL_NAMESPACE.`;
    return new MeshflowError('misconfigured', message, { cause });
  }
  const remedy = 'Start it, or correct TEMPORAL_ADDRESS and its key or certificates.';
  const message = `Temporal cannot be reached at ${address}: ${messageOf(cause)}. ${remedy}`;
  return new MeshflowError('unavailable', message, { cause });
}

function missing(name: string): MeshflowError {
  return new MeshflowError('misconfigured', `Set ${name}, or use \`meshflow up\`, which brings its own services.`);
}
