// The fields that neither an outside sender nor a model may fill: `readOnly` ones, the `owners`, and those of a case's roles.
import { isDeepStrictEqual } from 'node:util';
import { MeshflowError } from '../../common/errors.js';
import { isObject, type JsonObject } from '../../common/json.js';
import type { Confinement } from '../caller.js';
import type { MeshNode } from '../node.js';
import { samePath } from '../paths.js';
import { rolesOf } from '../types/parties.js';
import type { Type } from '../types/type-set.js';

const MAX_NAMED = 10;
const SAYS_WHO = 'says who a party is';

type Content = MeshNode['content'];

export function isSender(address: unknown, sender: string): boolean {
  return typeof address === 'string' && address !== '' && address.toLowerCase() === sender;
}

export class KeptFields {
  constructor(
    private readonly limits: Confinement,
    private readonly isStep: boolean,
  ) {}

  /** The content of a new record, with the sender as its first owner. Other addresses stay, to be stored or refused. */
  stamp(type: Type | undefined, content: Content): Content {
    const [first, ...further] = type?.rules.owners ?? [];
    if (first === undefined || this.limits.seesAllOwners || typeof content === 'string') return content;
    const kept = Object.entries(content ?? {}).filter(([key, value]) => !further.includes(key) || !isBlank(value));
    const others = this.othersIn(content?.[first]);
    const property = isObject(type?.schema?.properties) ? type.schema.properties[first] : undefined;
    const isList = isObject(property) && property.type === 'array';
    const single = others.length > 0 ? content?.[first] : this.limits.sender;
    return { ...Object.fromEntries(kept), [first]: isList ? [this.limits.sender, ...others] : single };
  }

  /** `assigned` holds what the mesh itself has put into the record. */
  checkNew(type: Type, content: Content, assigned: JsonObject = {}): void {
    const [first, ...further] = type.rules.owners ?? [];
    const given = objectOf(content);
    const start = { ...type.rules.defaultValues, ...assigned };
    if (first !== undefined && !this.limits.seesAllOwners) {
      this.checkFirstOwner(first, given[first]);
      start[first] = given[first];
    }
    if (this.isStep) return;
    const planted = further.filter(
      (field) => this.othersIn(given[field]).length > 0 && !isDeepStrictEqual(given[field], start[field]),
    );
    refuse(planted, 'says whose record it is');
    refuse(
      roleFieldsOf(type).filter((field) => !isBlank(given[field]) && !isDeepStrictEqual(given[field], start[field])),
      SAYS_WHO,
    );
    refuse(type.changedReadOnly({ before: start, after: content ?? {}, isNew: true }), 'is readOnly');
  }

  checkChange(type: Type, { path, content: before }: MeshNode, after: Content): void {
    const [first, ...further] = type.rules.owners ?? [];
    const differs = (field: string): boolean => !isDeepStrictEqual(objectOf(before)[field], objectOf(after)[field]);
    if (first !== undefined && !this.limits.seesAllOwners && differs(first)) {
      throw new MeshflowError('forbidden', `This run may not change ${first}. Leave that as it is.`);
    }
    if (this.isStep) return;
    refuse(further.filter(differs), 'says whose record it is');
    refuse(roleFieldsOf(type).filter(differs), SAYS_WHO);
    refuse(type.changedReadOnly({ before: before ?? {}, after: after ?? {}, isNew: false }), 'is readOnly');
    const sealed = (this.limits.sealed ?? []).flatMap((record) => (samePath(record.path, path) ? record.fields : []));
    refuse([...new Set(sealed)].filter(differs), 'a step has checked');
  }

  /** Nobody may plant a record on another. To a list that has the sender, a step may add others. */
  private checkFirstOwner(field: string, value: unknown): void {
    if (this.othersIn(value).length === 0) return;
    if (this.isStep && [value].flat().some((address) => isSender(address, this.limits.sender))) return;
    throw new MeshflowError(
      'forbidden',
      `This run may create only records that belong to the sender, so ${field} can hold no other address. ` +
        'Leave it out: the mesh fills it.',
    );
  }

  private othersIn(value: unknown): unknown[] {
    return [value].flat().filter((address) => !isBlank(address) && !isSender(address, this.limits.sender));
  }
}

function roleFieldsOf({ rules }: Type): string[] {
  return rolesOf(rules).flatMap(({ field }) => (rules.owners?.includes(field) ? [] : field));
}

function refuse(fields: string[], reason: string): void {
  if (fields.length === 0) return;
  const names = fields.slice(0, MAX_NAMED).map((field) => field.slice(0, 100));
  const [which, them] = names.length > 1 ? ['each of which', 'them'] : ['which', 'it'];
  throw new MeshflowError(
    'forbidden',
    `This run may not change or set ${names.join(', ')}, ${which} ${reason}. Leave ${them} alone, or have a page ` +
      'of steps make that write, with the RunPage tool.',
    { details: { fields: names } },
  );
}

function isBlank(value: unknown): boolean {
  return value === undefined || value === null || value === '';
}

function objectOf(content: Content): JsonObject {
  return isObject(content) ? content : {};
}
