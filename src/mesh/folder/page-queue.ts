import { isObject } from '../../common/json.js';
import { cleanPath, lineageOf, pathKey } from '../paths.js';
import { isOfType } from '../type-name.js';
import { pathOf, type FolderNode } from './node-file.js';

type Typed = { nodeType: string };

export function isPage(node: Typed): boolean {
  return isOfType(node, 'Instructions') || isOfType(node, 'Skill');
}

/** Holds back the nodes that are checked against others, until all the rest of their folder is in. */
export class PageQueue<Item extends { node: FolderNode }> {
  private readonly pages = new Map<string, Item>();
  /** Purposes, triggers, and what lies below a node that waits. */
  private readonly followers = new Map<string, Item>();

  /** Says whether the item has to wait. */
  holds(item: Item): boolean {
    const { node } = item;
    const key = pathKey(pathOf(node));
    const isBelow = (): boolean => lineageOf(key).some((above) => this.pages.has(above) || this.followers.has(above));
    // A root gives the right to fill its partition.
    if (!node.namespace || isOfType(node, 'NodeType')) return false;
    if (isPage(node) && stepsIn(node).length > 0) this.pages.set(key, item);
    else if (isOfType(node, 'Purpose') || isOfType(node, 'Trigger') || isBelow()) this.followers.set(key, item);
    else return false;
    return true;
  }

  /** Empties the queue. A page comes after those that it loads, because many pages take several batches. */
  release(): Item[] {
    const ordered: Item[] = [];
    const stack = [...this.pages.keys()].reverse();
    const opened = new Set<string>();
    for (let key = stack.pop(); key !== undefined; key = stack.pop()) {
      const item = this.pages.get(key);
      if (!item) continue;
      if (opened.has(key)) {
        ordered.push(item);
        this.pages.delete(key);
      } else {
        opened.add(key);
        stack.push(key);
        for (const loaded of loadsOf(item.node)) if (!opened.has(loaded)) stack.push(loaded);
      }
    }
    const all = [...ordered, ...this.followers.values()];
    this.followers.clear();
    return all;
  }
}

function stepsIn({ content }: FolderNode): unknown[] {
  return isObject(content) && Array.isArray(content.steps) ? content.steps : [];
}

function loadsOf(node: FolderNode): string[] {
  return stepsIn(node).flatMap((step) =>
    isObject(step) && typeof step.load === 'string' ? pathKey(cleanPath(step.load)) : [],
  );
}
