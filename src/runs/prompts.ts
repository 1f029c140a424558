import { LRUCache } from 'lru-cache';
import type { Collection, Db } from 'mongodb';
import { stableId } from '../common/hash.js';
import { unlessDuplicate } from '../common/mongodb/duplicate-key.js';
import type { ToolOffer } from '../providers/model.js';
import type { Page } from '../rules/effects.js';

const MAX_CHARACTERS = 5_000_000;

export interface Prompt {
  system: string;
  tools: ToolOffer[];
}

/** Prompts and rule pages as runs have met them. Many runs share one, so each is stored once, under its hash. */
export class Prompts {
  private readonly prompts: Collection<{ _id: string; json: string }>;
  private readonly known = new LRUCache<string, string>({
    maxSize: MAX_CHARACTERS,
    sizeCalculation: (json) => json.length,
  });

  constructor(db: Db) {
    this.prompts = db.collection('prompts');
  }

  async put(prompt: Prompt | Page): Promise<string> {
    const json = JSON.stringify(prompt);
    const _id = stableId(json);
    if (!this.known.has(_id)) await unlessDuplicate(this.prompts.insertOne({ _id, json }));
    this.known.set(_id, json);
    return _id;
  }

  async get<Kind extends Prompt | Page>(_id: string): Promise<Kind> {
    const json = this.known.get(_id) ?? (await this.prompts.findOne({ _id }))?.json;
    if (!json) throw new Error(`The prompt ${_id} is not stored.`);
    this.known.set(_id, json);
    return JSON.parse(json) as Kind;
  }
}
