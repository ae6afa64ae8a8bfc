// Lines of styled text. Only `render` turns them into what a terminal gets, so no caller has to remember to escape.

const styleCodes = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 };

export type Span = string | { text: string; style: keyof typeof styleCodes };
export type Line = Span | readonly Line[];

const styled = (style: keyof typeof styleCodes) => (text: string) => ({ text, style });
export const bold = styled('bold');
export const dim = styled('dim');
export const red = styled('red');
export const green = styled('green');
export const yellow = styled('yellow');
export const cyan = styled('cyan');

/** What moves the cursor, starts an escape sequence or reorders the text around it. */
const controls = /[\p{Cc}\p{Cs}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;

/** Spells control characters out as JSON does, so it also serves for JSON's strings. */
export function printable(text: string): string {
  return text.replace(controls, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

export function render(line: Line, colours = false): string {
  if (typeof line === 'string') return printable(line);
  if (!('style' in line)) return line.map((part) => render(part, colours)).join('');
  return colours && line.text ? `\x1b[${styleCodes[line.style]}m${printable(line.text)}\x1b[0m` : printable(line.text);
}

const doubleWidth = /[\p{sc=Han}\p{sc=Hangul}\p{sc=Hiragana}\p{sc=Katakana}\p{Emoji_Presentation}]/gu;

export const widthOf = (line: Line) =>
  [
    ...render(line)
      .replace(/\p{Mn}/gu, '')
      .replace(doubleWidth, '  '),
  ].length;

/** Keeps the end, which is what tells paths and node names apart. */
export function shorten(text: string, width: number): string {
  const characters = [...printable(text)].slice(-width - 1);
  if (widthOf(characters) <= width) return text;
  while (characters.length > 0 && widthOf(characters) >= width) characters.shift();
  return `…${characters.join('')}`;
}

/** One cell that is wider than this pushes its own row out, and not the others. */
const widestColumn = 56;

/** Indented rows. `alignments` has an 'l' or an 'r' for each column, and 'l' is the default. */
export function table(rows: readonly (readonly Line[])[], alignments = ''): Line[] {
  const widths: number[] = [];
  for (const row of rows) {
    row.forEach((cell, column) => {
      if (widthOf(cell) <= widestColumn) widths[column] = Math.max(widths[column] ?? 0, widthOf(cell));
    });
  }
  return rows.map((row) =>
    row.slice(0, row.findLastIndex((cell) => widthOf(cell) > 0) + 1).map((cell, column, cells) => {
      const padding = ' '.repeat(Math.max(0, (widths[column] ?? 0) - widthOf(cell)));
      if (alignments[column] === 'r') return ['  ', padding, cell];
      return ['  ', cell, column === cells.length - 1 ? '' : padding];
    }),
  );
}

/** A blank line, a heading and its lines, or nothing if there are none. */
export const section = (title: Line, lines: readonly Line[]): Line[] =>
  lines.length > 0 ? ['', typeof title === 'string' ? bold(title) : title, ...lines] : [];

/** `share` is from 0 to 1, and is drawn in eighths of a character. */
export function bar(share: number, width: number): string {
  const eighths = Math.round(Math.min(1, Math.max(0, share || 0)) * width * 8);
  return '█'.repeat(eighths >> 3) + (eighths % 8 > 0 ? '▏▎▍▌▋▊▉'[(eighths % 8) - 1] : '');
}
