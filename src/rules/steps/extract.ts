import { propertiesOf, shapeOf } from '../../mesh/types/properties.js';
import type { Finding } from '../effects.js';
import { text, type StepKind } from './kind.js';

export const extract: StepKind<typeof text> = {
  schema: text.describe("Reads the thread's inbound mail into facts, led by this type's schema"),
  form: 'extract: Type',
  goesBeforeProse: true,
  async perform(name, { request, key, frame }) {
    const { facts, readings } = request;
    const { type, values, sources, isRepeat, ...lacking } = await readings.extraction(key, frame, request.render(name));
    for (const [field, value] of Object.entries(values)) facts.read(field, value, sources[field]);
    if (isRepeat) request.repeatedTypes.add(JSON.stringify(type));
    const required = [type.schema?.required].flat();
    const findings: Finding[] = [];
    const missing = new Map<string, string>();
    for (const [field, schema] of Object.entries(propertiesOf(type))) {
      if (schema.readOnly || type.owners?.includes(field)) continue;
      const asked = lacking.missing.indexOf(field);
      const title = lacking.missingTitles[asked] ?? (typeof schema.title === 'string' ? schema.title : field);
      const isPinned = facts.isPinned(field);
      const value = isPinned ? facts.values[field] : values[field];
      if (value === undefined && (asked >= 0 || (isPinned && required.includes(field)))) missing.set(field, title);
      if (value === undefined && field === type.numbering?.field) continue;
      const origin = value === undefined ? undefined : facts.originsOf(field)[field];
      findings.push({ kind: 'value', name: field, title, schema: shapeOf(schema), value, origin });
    }
    facts.set('missing', [...missing.keys()], { kind: 'rule' });
    facts.set('missingTitles', [...missing.values()], { kind: 'rule' });
    await request.effects.note(`${key}/found`, findings);
  },
  faults: async (name, references) => [await references.extractable(name)],
  sets: (name, scope) => scope.extract(name),
};
