import type { ComponentChildren } from 'preact';

interface Props {
  class: string;
  accept?: string;
  multiple?: boolean;
  onFiles(files: [File, ...File[]]): void;
  children: ComponentChildren;
}

export function FileButton({ class: className, onFiles, children, ...choice }: Props) {
  function take(input: HTMLInputElement) {
    const [first, ...others] = input.files ?? [];
    // Otherwise the same file could not be chosen twice.
    input.value = '';
    if (first) onFiles([first, ...others]);
  }
  return (
    <label class={className}>
      <input type="file" class="unseen" {...choice} onChange={({ currentTarget }) => take(currentTarget)} />
      {children}
    </label>
  );
}
