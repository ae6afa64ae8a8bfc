// Reads a model's files into a new document.
import type { EngineOptions } from '../engine/engine-module.js';
import type { FileOptions, ModelReader } from '../files/model-files.js';
import type { Source } from '../files/sources.js';
import { readAnyModel } from '../formats/any-format.js';
import { Document } from './document.js';

/**
 * Firefox keeps all that a load's abort listeners can reach, the reader and the result included, until its next cycle
 * collection. So those reach the document only through this, which is emptied at the end.
 */
interface Loan {
  creation?: Promise<Document>;
  document?: Document;
}

function readInto(loan: Loan, source: Source, options: FileOptions): Promise<void> {
  const borrow = () => loan.document as Document;
  return readAnyModel(source, options, async (): Promise<ModelReader<void>> => {
    loan.document = await loan.creation;
    return {
      read: (file) => borrow().edit('read', borrow().keep(file)),
      attach: (location, file) => borrow().edit('attach', location, borrow().keep(file)),
      finish: () => borrow().edit('open'),
    };
  });
}

export interface GraphLoadOptions extends EngineOptions, FileOptions {}

export async function readDocument(source: Source, options: GraphLoadOptions): Promise<Document> {
  const creation = Document.create(options);
  const loan: Loan = { creation };
  try {
    await readInto(loan, source, options);
    return await creation;
  } catch (error) {
    creation.then((document) => document.dispose()).catch(() => {});
    throw error;
  } finally {
    loan.creation = loan.document = undefined;
  }
}
