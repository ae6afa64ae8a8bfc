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

/** A name on each line. If all of them are numbered, they may have a header, and then the last column is the name. */
function fromLines(lines: string[]): Entries {
  const split = (line: string) => /^\s*"?(\d+)"?(?:\s*[,;:\t]|\s)\s*(\S.*)/.exec(line);
  const [first = '', ...others] = lines;
  const hasHeader = !split(first) && others.length > 1;
  const rows = (hasHeader ? others : lines).map(split);
  if (!rows.every((row) => row !== null)) return lines.map((line, index) => [index, unquoted(line) || line]);
  const columnsBetween = new RegExp(
    `^([^,;\\t]*[,;\\t]){${hasHeader ? Math.max(first.split(/[,;\t]/).length - 2, 0) : 0}}`,
  );
  return rows.map(([, index, rest = '']) => [Number(index), unquoted(rest.replace(columnsBetween, ''))]);
}

function entriesIn(text: string): Entries {
  if (/^\s*[[{].*[\]}]\s*$/s.test(text)) {
    try {
      return fromJson(JSON.parse(text));
    } catch {
      // A vocabulary may start with [PAD] and end with [MASK].
      if (/^\s*[[{]\s*['\d]/.test(text)) return fromPython(text);
    }
  }
  const lines = text.split(/[\r\n]+/).filter(Boolean);
  return fromLines(lines.length === 1 ? (lines[0] as string).split(/[,;]/) : lines);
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
