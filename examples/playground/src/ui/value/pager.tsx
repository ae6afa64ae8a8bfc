import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { formatCount } from '../../format.js';
import { clamp } from '../../layout/geometry.js';
import { IconButton } from '../controls.js';

/** An index below `count`, and the controls that say which it is and change it, if there is a choice. */
export function usePager(noun: string, count: number): [number, ComponentChildren] {
  const [chosen, choose] = useState(0);
  const index = clamp(chosen, 0, Math.max(count - 1, 0));
  const pager = count > 1 && (
    <div class="pager">
      <IconButton
        icon="back"
        label={`Previous ${noun.toLowerCase()}`}
        onClick={() => choose((index + count - 1) % count)}
      />
      <label>
        {noun}{' '}
        <input
          type="text"
          inputMode="numeric"
          size={String(count).length}
          value={index + 1}
          onChange={({ currentTarget }) => choose(Math.trunc(Number(currentTarget.value)) - 1 || 0)}
        />{' '}
        of {formatCount(count)}
      </label>
      <IconButton icon="forward" label={`Next ${noun.toLowerCase()}`} onClick={() => choose((index + 1) % count)} />
    </div>
  );
  return [index, pager];
}
