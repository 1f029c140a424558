import { useState } from 'preact/hooks';
import { problemOf, type Problem } from './client.js';
import { refreshAll } from './use-load.js';

export interface Action {
  busy: boolean;
  problem?: Problem;
  /** Does a change, then refreshes the screen. A failure becomes `problem`. */
  run: (work: () => Promise<unknown>) => void;
}

export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, 'run'>>({ busy: false });
  function run(work: () => Promise<unknown>): void {
    if (state.busy) return;
    setState({ busy: true });
    void work()
      .then(
        () => setState({ busy: false }),
        (error) => setState({ busy: false, problem: problemOf(error) }),
      )
      .finally(refreshAll);
  }
  return { ...state, run };
}
