import { Search } from 'lucide-preact';
import type { VNode } from 'preact';
import { useLocation } from 'preact-iso/router';
import { useState } from 'preact/hooks';
import { cleanPath } from '../../../mesh/paths.js';
import { nodePage, searchApi, searchPage } from '../addresses.js';
import { request, type Items } from '../api/client.js';
import { SUMMARY, type NodeSummary } from '../api/lookups.js';
import { useLoad } from '../api/use-load.js';
import { Form } from '../ui/controls.js';
import { suggestPaths, typedPath, TYPING_MS, usePicker, withPath, type Suggestion } from './suggestions.js';

const PLAIN_WORDS = /^[\p{L}\p{N}][\p{L}\p{N}\s'.-]{2,200}$/u;
const LONE_PATH = /^@\S*$/;

/** Takes words, a query, or an `@path` to go to. */
export function SearchBox({
  initial = '',
  context = '',
  onDone,
}: {
  initial?: string;
  context?: string;
  onDone?: () => void;
}): VNode {
  const { route } = useLocation();
  const [text, setText] = useState(initial);
  const path = typedPath(text);
  const wanted = text !== initial && (path !== undefined || PLAIN_WORDS.test(text));
  const { data: suggestions = [] } = useLoad(
    wanted ? text : undefined,
    () => (path === undefined ? suggestNodes(text) : suggestPaths(path, context)),
    { delayMs: TYPING_MS },
  );

  function go(url: string): void {
    route(url);
    onDone?.();
  }
  function pick({ value }: Suggestion, how: 'Enter' | 'Tab'): void {
    const isTerm = path !== undefined && !LONE_PATH.test(text);
    if (how === 'Tab') setText(isTerm ? withPath(text, `@/${value}/`) : `@/${value}/`);
    else if (isTerm) setText(withPath(text, `${value} `));
    else go(nodePage(value));
  }
  const picker = usePicker(suggestions, pick, path === undefined ? -1 : 0);

  return (
    <Form
      class="search-box"
      onSubmit={() => go(LONE_PATH.test(text) ? nodePage(cleanPath(text)) : searchPage(text.trim()))}
    >
      <label>
        <Search />
        <input
          {...picker.control}
          role="combobox"
          aria-label="Search"
          aria-expanded={suggestions.length > 0}
          placeholder="Search, or type @ for a path"
          autocomplete="off"
          autocapitalize="off"
          spellcheck={false}
          value={text}
          onInput={({ currentTarget }) => setText(currentTarget.value)}
          onKeyDown={picker.takeKey}
        />
      </label>
      {picker.list}
    </Form>
  );
}

/** Each word in quotes, so that half-typed text is never a broken query. */
async function suggestNodes(text: string): Promise<Suggestion[]> {
  const words = text
    .trim()
    .split(/\s+/)
    .map((word) => `"${word}"`);
  const { items } = await request<Items<NodeSummary>>(
    searchApi(`${words.join(' ')} context:search ${SUMMARY}`, { limit: 8 }),
  );
  return items.map(({ path, name, nodeType }) => ({ label: name, detail: path, nodeType, value: path }));
}
