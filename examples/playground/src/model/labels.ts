// The names of a model's classes, from its metadata or from a file.
import type { Metadata } from 'tenrec';

export interface Labels {
  /** Where they are from, as the page says it. */
  origin: string;
  /** By class. A file that numbers its names may leave some out. */
  names: ReadonlyMap<number, string>;
  count: number;
}

type Entries = [index: number, name: string][];

/** Where exporters keep them, in a model's metadata or in a file of JSON. */
const labelKeys = /^(names|labels|classes|class_?(names|labels)|categories|id2label|label_?map)$/i;

const isIndex = (text: unknown) => /^\d+$/.test(String(text));
const unquoted = (text: string) => text.trim().replace(/^(["'])(.*)\1$/s, '$2');

function fromJson(data: unknown): Entries {
  if (typeof data !== 'object' || data === null) return [];
  const entries = Object.entries(data);
  const inner = entries.find(([key, value]) => labelKeys.test(key) && typeof value === 'object');
  if (inner) return fromJson(inner[1]);
  if (entries.every(([key]) => isIndex(key))) {
    // Keras has a pair of an id and a name, and COCO an object.
    const names = entries.map(([key, value]) => [
      Number(key),
      Array.isArray(value) ? value.at(-1) : (value?.name ?? value),
    ]);
    return names.every(([, name]) => typeof name === 'string') ? (names as Entries) : [];
  }
  return entries.every(([, value]) => isIndex(value)) ? entries.map(([name, index]) => [Number(index), name]) : [];
}

/** A list or a dictionary, as Python prints it. */
function fromPython(text: string): Entries {
  const items = text.matchAll(/(?:\b(\d+)\s*:\s*)?('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")/g);
  return Array.from(items, ([, index, name = ''], place) => [
    Number(index ?? place),
    unquoted(name).replace(/\\(.)/g, '$1'),
  ]);
}

const cellsOf = (line: string) =>
  Array.from(line.matchAll(/(?:^|[,;\t])( *"(?:[^"]|"")*"|[^,;\t]*)/g), ([, cell = '']) =>
    unquoted(cell).replaceAll('""', '"'),
  );

/** Rows under a header that says which column has the names, if there is one near the top. */
function fromTable(lines: string[]): Entries | undefined {
  const isNameTitle = (cell: string) => /^(display|class|label)?[ _]?name$/i.test(cell);
  const isTitle = (cell: string) => isNameTitle(cell) || /^(label|class|category)$/i.test(cell);
  const rows = lines.map(cellsOf);
  const start = rows.slice(0, 8).findIndex((cells) => cells.length > 1 && cells.some(isTitle));
  const header = rows[start];
  if (!header) return undefined;
  const names = header.findIndex(header.some(isNameTitle) ? isNameTitle : isTitle);
  const named = rows.slice(start + 1).filter((cells) => cells[names]);
  const numbers = header.findIndex(
    (title, column) => /^$|index|id|label|class/i.test(title) && named.every((cells) => isIndex(cells[column])),
  );
  return named.map((cells, row) => [Number(cells[numbers] ?? row), cells[names] as string]);
}

/** A name on each line, after its number if all of them have one. */
function fromLines(lines: string[]): Entries {
  const rows = lines.map((line) => /^\s*(\d+)(?:\s*[,;:\t]|\s)\s*(\S.*)/.exec(line));
  if (rows.every((row) => row !== null)) return rows.map(([, index, name = '']) => [Number(index), unquoted(name)]);
  return lines.map((line, index) => [index, unquoted(line) || line]);
}

function entriesIn(text: string): Entries {
  try {
    return fromJson(JSON.parse(text));
  } catch {
    if (/^\s*(\[\s*'|\{\s*\d+\s*:)/.test(text)) return fromPython(text);
    // JSON with a fault. A vocabulary, though, may start with [PAD].
    if (/^\s*[[{]\s*"/m.test(text)) return [];
  }
  // One space is a class, to a model that reads text.
  const lines = text.split(/[\r\n]+/).filter((line) => line.trim() || line === ' ');
  return fromTable(lines) ?? fromLines(lines.length === 1 ? cellsOf(lines[0] as string) : lines);
}

function parseLabels(text: string, origin: string): Labels | undefined {
  const names = new Map(entriesIn(text));
  const count = [...names.keys()].reduce((most, index) => Math.max(most, index + 1), 0);
  return count > 1 ? { origin, names, count } : undefined;
}

export function labelsInMetadata({ properties }: Metadata): Labels | undefined {
  const texts = Object.entries(properties).filter(([key]) => labelKeys.test(key));
  return texts.map(([, text]) => parseLabels(text, "the model's metadata")).find(Boolean);
}

/** Gives nothing for a file that is not UTF-8, or lists no names. */
export async function labelsInFile(file: File): Promise<Labels | undefined> {
  const text = await file.text().catch(() => '');
  return /[\0\ufffd]/.test(text) ? undefined : parseLabels(text, file.name);
}
