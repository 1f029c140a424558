import type { Collection, Filter } from 'mongodb';
import { GRANTS_SEGMENT, POLICY_ID } from '../types/access-types.js';
import type { Change, RuleWrites } from '../mesh.js';
import type { MeshNode, Moment, NodeVersion } from '../node.js';
import { lineageOf, pathKey } from '../paths.js';
import { dateOf } from './clock.js';
import { inSubtree, type VersionDocument } from './collections.js';
import { IS_UNCHECKED } from './node-document.js';
import { changeOf, storedOf, type AssignedNumber, type Marked, type Stored, type Write } from './storage.js';

/** Other nodes, or none, in place of those stored at some keys. */
export type Overlay = Map<string, Stored | undefined>;

const SPAN_BASE = 8;
/** From 8^7 microseconds, which is two seconds, to 8^18, which is centuries. */
const SPANS = Array.from({ length: 12 }, (_, index) => index + 7);

const versionId = (key: string, version: number): string => `${key} ${String(version).padStart(10, '0')}`;
export const keyOf = (id: string): string => id.slice(0, id.lastIndexOf(' '));
export const ofKey = (key: string): Filter<VersionDocument> => ({ _id: { $gt: `${key} `, $lt: `${key}!` } });

export function toVersionDocument({ before, version, number }: Write): VersionDocument {
  const { operation, moment, changedBy, runId, movedTo, movedFrom, restores, files } = version;
  return {
    _id: versionId(pathKey(version.path), version.version),
    version: version.version,
    node: JSON.stringify(version.node),
    operation,
    moment,
    changedBy,
    runId,
    replaces: before?.moment,
    span: before && SPANS.find((span) => moment - before.moment <= SPAN_BASE ** span),
    number,
    movedTo,
    movedFrom,
    restores,
    files,
    uncheckedBy: operation === 'delete' ? before?.uncheckedBy : undefined,
  };
}

export function fromVersionDocument(document: VersionDocument): NodeVersion {
  const { version, operation, moment, changedBy, runId, movedTo, movedFrom, restores, files } = document;
  const node = JSON.parse(document.node) as MeshNode;
  const changedAt = dateOf(moment).toISOString();
  const marks = { ...(runId && { runId }), ...(movedTo && { movedTo }), ...(movedFrom && { movedFrom }) };
  return {
    path: node.path,
    version,
    operation,
    node,
    moment,
    changedAt,
    changedBy,
    ...marks,
    ...(restores && { restores }),
    ...(files?.length && { files }),
  };
}

/** Questions to the versions of all nodes. */
export class History {
  constructor(private readonly versions: Collection<VersionDocument>) {}

  of(key: string): Promise<NodeVersion[]> {
    return this.versions.find(ofKey(key)).sort({ _id: -1 }).map(fromVersionDocument).toArray();
  }

  async version(key: string, version: number): Promise<NodeVersion | undefined> {
    const document = await this.versions.findOne({ _id: versionId(key, version) });
    return document ? fromVersionDocument(document) : undefined;
  }

  writtenBy(runId: string): Promise<NodeVersion[]> {
    return this.versions.find({ runId }).sort({ moment: 1, _id: 1 }).map(fromVersionDocument).toArray();
  }

  async numbersGivenTo(runId: string): Promise<AssignedNumber[]> {
    const documents = await this.versions.find({ runId }, { projection: { number: 1 } }).toArray();
    return documents.flatMap(({ number }) => number ?? []).sort((a, b) => a.value - b.value);
  }

  async changesOf(operationId: string): Promise<Change[]> {
    const documents = await this.versions.find({ operationId }).sort({ moment: 1, _id: 1 }).toArray();
    const before = await this.predecessors(documents);
    return documents.map((document) => changeOf(fromVersionDocument(document), before.get(keyOf(document._id))?.node));
  }

  uncheckedDeletions(key: string, version: number): Promise<Marked[]> {
    return this.versions
      .find(
        { ...ofKey(key), version: { $gte: version }, ...IS_UNCHECKED },
        { projection: { uncheckedBy: 1 }, hint: '_id_' },
      )
      .map(({ _id, uncheckedBy }): Marked => ({ place: 'versions', id: _id, uncheckedBy }))
      .toArray();
  }

  async accessDeletedWith(key: string, version: number): Promise<MeshNode[]> {
    const deletion = await this.versions.findOne({ _id: versionId(key, version) }, { projection: { operationId: 1 } });
    if (!deletion?.operationId) return [];
    const places = lineageOf(key).flatMap((scope) =>
      [GRANTS_SEGMENT, POLICY_ID].map((id) => pathKey(`${scope}/${id}`)),
    );
    const $or = places.flatMap((place) => inSubtree('_id', place).$or);
    const found = this.versions.find({ $or, operationId: deletion.operationId, operation: 'delete' }, { hint: '_id_' });
    return found.map((document) => fromVersionDocument(document).node).toArray();
  }

  async wasUsed(key: string, asOf: Moment = Infinity): Promise<boolean> {
    const filter = { ...inSubtree('_id', key), moment: { $lte: asOf } };
    return (await this.versions.findOne(filter, { projection: { _id: 1 } })) !== null;
  }

  /** The version that last deleted each key, if one did. */
  deletions(keys: string[], asOf: Moment = Infinity): Promise<Map<string, number>> {
    return this.lastVersions(keys, { operation: 'delete', moment: { $lte: asOf } });
  }

  /** The nodes at these keys as they stood. */
  async at(keys: string[], asOf: Moment): Promise<Overlay> {
    const last = await this.lastVersions(keys, { moment: { $lte: asOf } });
    return this.load([...last].map(([key, version]) => versionId(key, version)));
  }

  /** Most keys that are asked about have no history at all, so that is settled first. */
  private async lastVersions(keys: string[], among: Filter<VersionDocument>): Promise<Map<string, number>> {
    if (keys.length === 0) return new Map();
    const options = { projection: { version: 1 }, hint: '_id_' };
    const used = await this.versions.find({ _id: { $in: keys.map((key) => versionId(key, 1)) } }, options).toArray();
    if (used.length === 0) return new Map();
    const all = await this.versions
      .find({ $or: used.map(({ _id }) => ofKey(keyOf(_id))), ...among }, options)
      .toArray();
    return new Map(all.sort((a, b) => a.version - b.version).map(({ _id, version }) => [keyOf(_id), version]));
  }

  /**
   * The nodes that stood at the moment and have changed since, as they stood. A state that lasted a minute can only
   * have been ended within a minute of the moment, so each span is a short range however much was written later.
   */
  async displacedSince(asOf: Moment): Promise<Overlay> {
    const $or = SPANS.map((span) => ({
      span,
      moment: { $gt: asOf, $lte: asOf + SPAN_BASE ** span },
      replaces: { $lte: asOf },
    }));
    return this.predecessors(await this.versions.find({ $or }, { projection: { node: 0 } }).toArray());
  }

  /** The rules that were created or changed after the moment, as they stood, except those that the run has written. */
  async rulesBefore(asOf: Moment, options: { typesOnly?: boolean; exceptRun?: string }): Promise<Overlay> {
    const rule = { $in: options.typesOnly ? (['type'] as const) : (['type', 'other'] as const) };
    const later = await this.versions.find({ rule, moment: { $gt: asOf } }, { projection: { node: 0 } }).toArray();
    const own = later.filter(({ runId }) => runId !== undefined && runId === options.exceptRun);
    const ownKeys = new Set(own.map(({ _id }) => keyOf(_id)));
    const keys = [...new Set(later.map(({ _id }) => keyOf(_id)))].filter((key) => !ownKeys.has(key));
    const stood = await this.at(keys, asOf);
    return new Map(keys.map((key) => [key, stood.get(key)]));
  }

  /** The keys at which a rule was created, changed or deleted between two moments, in either order. */
  async rulesWrittenBetween(...moments: [Moment, Moment]): Promise<string[]> {
    const moment = { $gt: Math.min(...moments), $lte: Math.max(...moments) };
    const written = this.versions.find({ rule: { $in: ['type', 'other'] }, moment }, { projection: { _id: 1 } });
    return [...new Set(await written.map(({ _id }) => keyOf(_id)).toArray())];
  }

  async ruleWrites(): Promise<RuleWrites[]> {
    const options = { projection: { moment: 1, operation: 1 }, sort: { moment: -1 } } as const;
    const rules = new Map<string, RuleWrites>();
    for await (const { _id, moment, operation } of this.versions.find({ rule: { $in: ['type', 'other'] } }, options)) {
      const rule = rules.get(keyOf(_id)) ?? { key: keyOf(_id), writtenAt: moment, createdAt: 0 };
      if (operation === 'create') rule.createdAt ||= moment;
      rules.set(rule.key, rule);
    }
    return [...rules.values()];
  }

  private predecessors(documents: VersionDocument[]): Promise<Overlay> {
    const replacing = documents.filter(({ operation }) => operation !== 'create');
    return this.load(replacing.map(({ _id, version }) => versionId(keyOf(_id), version - 1)));
  }

  private async load(ids: string[]): Promise<Overlay> {
    const documents = ids.length > 0 ? await this.versions.find({ _id: { $in: ids } }).toArray() : [];
    return new Map(documents.map((document) => [keyOf(document._id), storedOf(fromVersionDocument(document))]));
  }
}
