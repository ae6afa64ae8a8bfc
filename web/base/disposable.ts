/// <reference lib="esnext.disposable" preserve="true" />

/** Something that `using` can release. */
export abstract class Resource {
  declare [Symbol.dispose]: () => void;

  static {
    // Where the host lacks the symbol, compilers of `using` look for the registered one.
    Object.defineProperty(Resource.prototype, Symbol.dispose ?? Symbol.for('Symbol.dispose'), {
      value(this: Resource) {
        this.dispose();
      },
    });
  }

  abstract dispose(): void;
}
