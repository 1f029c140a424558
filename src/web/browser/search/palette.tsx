import type { VNode } from 'preact';
import { Dialog } from '../ui/controls.js';
import { SearchBox } from './search-box.js';

export function Palette({ context, onClose }: { context: string; onClose: () => void }): VNode {
  return (
    <Dialog label="Search" onClose={onClose}>
      <SearchBox context={context} onDone={onClose} />
      <p class="keys">
        <span>
          <kbd>↑</kbd> <kbd>↓</kbd> choose
        </span>
        <span>
          <kbd>Enter</kbd> open or search
        </span>
        <span>
          <kbd>Tab</kbd> look inside
        </span>
        <span>
          <kbd>Esc</kbd> close
        </span>
      </p>
    </Dialog>
  );
}
