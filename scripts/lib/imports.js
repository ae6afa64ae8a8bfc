// Finds the imports and includes that go against folder-order.js, or round in a circle.
import { posix } from 'node:path';
import { folderOfMutualTypes, folderOrders } from './folder-order.js';

/** @typedef {{ target: string, isType: boolean }} Import */

const rows = folderOrders.flatMap((order, list) =>
  order.map(([folder, ...without], rank) => ({ folder, without, list, rank })),
);

/** @type {(file: string, folder: string) => boolean} */
const isWithin = (file, folder) => file.startsWith(`${folder}/`);

/** @param {string} file */
const rowOf = (file) =>
  rows.find(({ folder }) =>
    folder.endsWith('/**') ? isWithin(file, posix.dirname(folder)) : posix.dirname(file) === folder,
  );

/** @type {(file: string, text: string) => Import[]} */
function importsOf(file, text) {
  if (!file.endsWith('.ts')) {
    return Array.from(text.matchAll(/^\s*#\s*include "(.*)"/gm), ([, path = '']) => ({
      target: path.startsWith('.') ? posix.join(file, '..', path) : isWithin(path, 'bindings') ? path : `src/${path}`,
      isType: false,
    }));
  }
  const statement = /(?:^(?:import|export) (type )?[^;'"]*?from |^import |\bimport\(\s*)['"](\.[^'"]*)\.js['"]/gm;
  return Array.from(text.matchAll(statement), ([, type, path = '']) => ({
    target: posix.join(file, '..', `${path}.ts`),
    isType: type !== undefined,
  }));
}

/** @type {(file: string, imports: Import[]) => string[]} */
function orderFaults(file, imports) {
  const own = rowOf(file);
  if (!own) return [`${file} is in a folder that has no place in the order.`];
  return imports.flatMap(({ target }) => {
    const other = rowOf(target);
    const isAbove = other?.list === own.list && other.rank <= own.rank;
    if (isAbove && !own.without.some((folder) => isWithin(target, folder))) return [];
    return `${file} imports ${target}, but ${own.folder} may not import ${posix.dirname(target)}.`;
  });
}

/** @param {Map<string, Import[]>} imports */
function circles(imports) {
  /** @type {string[]} */
  const faults = [];
  const visited = new Set();
  /** @type {(file: string, path: string[]) => void} */
  function visit(file, path) {
    if (path.includes(file)) faults.push(`A circle: ${[...path.slice(path.indexOf(file)), file].join(' → ')}.`);
    if (visited.has(file)) return;
    visited.add(file);
    for (const { target, isType } of imports.get(file) ?? []) {
      const isExempt = isType && isWithin(file, folderOfMutualTypes) && isWithin(target, folderOfMutualTypes);
      if (!isExempt) visit(target, [...path, file]);
    }
  }
  for (const file of imports.keys()) visit(file, []);
  return faults;
}

/**
 * A sentence for each fault.
 * @param {Map<string, string>} sources The text of each file, by its path in the repository.
 */
export function findImportFaults(sources) {
  const imports = new Map(Array.from(sources, ([file, text]) => [file, importsOf(file, text)]));
  return [...imports].flatMap(([file, own]) => orderFaults(file, own)).concat(circles(imports));
}
