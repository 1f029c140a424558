const MAX_CHARACTERS = 5_000_000;

export interface Prompt {
  system: string;
  tools: ToolOffer[];
}

/** System prompts with their tools. All the runs of an agent share one, so each is stored once, under its hash. */
export class Prompts {
  private readonly prompts: Collection<{ _id: string; json: string }>;
  private readonly known = new LRUCache<string, string>({
    maxSize: MAX_CHARACTERS,
    sizeCalculation: (json) => json.length,
  });

  constructor(db: Db) {
    this.prompts = db.collection('prompts');
  }

  async put(prompt: Prompt): Promise<string> {
    const json = JSON.stringify(prompt);
    const _id = stableId(json);
    if (!this.known.has(_id)) await unlessDuplicate(this.prompts.insertOne({ _id, json }));
    this.known.set(_id, json);
    return _id;
  }

  async get(_id: string): Promise<Prompt> {
    const json = this.known.get(_id) ?? (await this.prompts.findOne({ _id }))?.json;
    if (!json) throw new Error(`The prompt ${_id} is not stored.`);
    this.known.set(_id, json);
    return JSON.parse(json) as Prompt;
  }
}
