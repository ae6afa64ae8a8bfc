/** A file outside the heap, from which the engine pulls ranges while it reads and compiles a model. */
export interface ByteSource {
  name: string;
  size: number;
  /** Fills `target`, or returns false. It must not throw. */
  read(offset: number, target: Uint8Array): boolean;
}

export interface OpenFile extends ByteSource {
  close?(): void;
  /** Where it lies on disk, so that a worker can open it too. */
  path?: string;
  /** Its contents, where nothing else refers to their buffers, so that they can move to a worker and back. */
  chunks?: Uint8Array[];
}
