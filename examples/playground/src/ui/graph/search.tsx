import { useEffect, useId, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { formatCount } from '../../format.js';
import type { Place } from '../../model/description.js';
import type { Explorer } from '../../state/explorer.js';
import { Icon } from '../icon.js';

/** The list grows by this many as it is scrolled. */
const batchSize = 100;

export function Search({ explorer, onChoose }: { explorer: Explorer; onChoose(place: Place): void }) {
  const field = useRef<HTMLInputElement>(null);
  const listId = useId();
  const [query, setQuery] = useState('');
  const [isOpen, setIsOpen] = useState(false);
  const [active, setActive] = useState(0);
  const matches = useMemo(() => explorer.search(query), [query]);
  const isListed = isOpen && query.trim() !== '';
  const [scrolledTo, setScrolledTo] = useState(0);
  const shown = matches.slice(0, Math.max(scrolledTo, active) + batchSize);

  useLayoutEffect(() => {
    document.getElementById(`${listId}-${active}`)?.scrollIntoView({ block: 'nearest' });
  }, [active, matches, isListed]);

  useEffect(() => {
    function focusOnSlash(event: KeyboardEvent) {
      if (event.key !== '/' || (event.target as Element).matches('input[type=text], select')) return;
      event.preventDefault();
      field.current?.focus();
      field.current?.select();
    }
    addEventListener('keydown', focusOnSlash);
    return () => removeEventListener('keydown', focusOnSlash);
  }, []);

  function choose(index: number) {
    const place = matches[index];
    if (!place) return;
    setActive(index);
    setIsOpen(false);
    onChoose(place);
  }

  function press(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      setActive((active) => (active + step + matches.length) % matches.length || 0);
      setIsOpen(true);
    } else if (event.key === 'Enter') choose(active);
    else if (event.key === 'Escape') setQuery('');
    else return;
    event.preventDefault();
  }

  function scroll({ scrollTop, scrollHeight, clientHeight }: HTMLElement) {
    if (scrollTop + 3 * clientHeight > scrollHeight) setScrolledTo(shown.length);
  }

  function edit(text: string) {
    setQuery(text);
    setActive(0);
    setScrolledTo(0);
    setIsOpen(true);
  }

  return (
    <div class="search">
      <Icon name="search" />
      <input
        ref={field}
        type="text"
        role="combobox"
        aria-label="Search the graph"
        aria-expanded={isListed}
        aria-controls={listId}
        aria-activedescendant={isListed && matches.length > 0 ? `${listId}-${active}` : undefined}
        aria-keyshortcuts="/"
        placeholder="Search the graph"
        autocapitalize="off"
        spellcheck={false}
        value={query}
        onInput={({ currentTarget }) => edit(currentTarget.value)}
        onKeyDown={press}
        onFocus={() => setIsOpen(true)}
        onBlur={() => setIsOpen(false)}
      />
      <kbd>/</kbd>
      <div class="matches" hidden={!isListed}>
        <div
          id={listId}
          role="listbox"
          aria-label="Matches"
          tabIndex={-1}
          onScroll={({ currentTarget }) => scroll(currentTarget)}
          // The field keeps the focus, also when the scroll bar is pressed.
          onMouseDown={(event) => event.preventDefault()}
        >
          {shown.map((place, index) => (
            // biome-ignore lint/a11y/useKeyWithClickEvents: the field takes the keys.
            <div
              key={index}
              id={`${listId}-${index}`}
              role="option"
              tabIndex={-1}
              aria-selected={index === active}
              onClick={() => choose(index)}
            >
              <b>{explorer.boxAt(place).title}</b> {explorer.boxAt(place).name}
            </div>
          ))}
        </div>
        <p class="hint" aria-live="polite">
          {matches.length === 0 ? 'Nothing matches' : `${formatCount(active + 1)} of ${formatCount(matches.length)}`}
        </p>
      </div>
    </div>
  );
}
