// @ts-check
// A sequence that transformers.js generates on tenrec/ort. Works in Node.js and in browsers.

/** @import { Job } from '../types.js' */

/**
 * @param {string} folder The model's path or URL.
 * @param {Job} job
 */
export async function loadOnTransformers(folder, { transformers, threads }) {
  const inPage = 'document' in globalThis;
  const { AutoModelForCausalLM, Tensor, env } = await import(
    inPage
      ? `${transformers}/transformers.web.js`
      : (await import('node:url')).pathToFileURL(`${transformers}/transformers.node.mjs`).href
  );
  // It takes a URL with a host for a remote model.
  const [, localModelPath, name] = /(.*)[/\\](.*)/.exec(inPage ? new URL(folder).pathname : folder) ?? [];
  Object.assign(env, {
    localModelPath: `${localModelPath}/`,
    allowLocalModels: true,
    allowRemoteModels: false,
    useBrowserCache: false,
  });
  // The type only picks the file's name.
  const options = { dtype: 'fp32', subfolder: '', session_options: { intraOpNumThreads: threads } };
  const model = await AutoModelForCausalLM.from_pretrained(name, options);

  /** @param {number[]} values */
  const row = (values) => new Tensor('int64', BigInt64Array.from(values, BigInt), [1, values.length]);
  /** @type {number[]} */
  let tokens = [];
  /** @type {unknown} */
  let cache;
  return {
    /**
     * Appends `ids`, and returns the `count` greedy tokens that follow.
     * @param {number[]} ids
     * @param {number} count
     */
    async generate(ids, count) {
      const given = [...tokens, ...ids];
      const result = await model.generate({
        input_ids: row(given),
        attention_mask: row(given.map(() => 1)),
        past_key_values: cache,
        max_new_tokens: count,
        do_sample: false,
        eos_token_id: null,
        return_dict_in_generate: true,
      });
      cache = result.past_key_values;
      tokens = Array.from(result.sequences.data, Number);
      return tokens.slice(given.length);
    },
    dispose: () => model.dispose(),
  };
}
