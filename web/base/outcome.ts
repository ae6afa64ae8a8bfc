/** Calls `make` now, and returns what gives its result or throws its error, as often as it is asked. */
export function outcomeOf<Result>(make: () => Result): () => Result {
  try {
    const result = make();
    return () => result;
  } catch (error) {
    return () => {
      throw error;
    };
  }
}
