// @ts-check
// Works in Node.js and in browsers.

/**
 * The adapter that Tenrec would get, if there is one.
 * @returns {Promise<import('../types.js').Adapter | undefined>}
 */
export async function findAdapter() {
  const adapter = await navigator.gpu?.requestAdapter({ powerPreference: 'high-performance' });
  if (!adapter) return undefined;
  const { vendor, architecture, device, description, isFallbackAdapter } = adapter.info;
  // Browsers leave some of these empty, and drivers don't all own up to being a fallback.
  const names = [vendor, architecture, device, description].filter(Boolean).join(' ');
  return {
    name: description || names || 'an unnamed adapter',
    isHardware: !isFallbackAdapter && !/software|swiftshader|llvmpipe|basic render/i.test(names),
  };
}
