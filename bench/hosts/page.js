// @ts-check
// Runs the job that job-routes.js serves, and posts the outcomes back.

/**
 * @param {string} path
 * @param {unknown} body
 */
const post = (path, body) => fetch(path, { method: 'POST', body: JSON.stringify(body) });

try {
  // Without isolation there are no threads, and the clock is coarse.
  if (!crossOriginIsolated) throw new Error('the page is not cross-origin isolated');
  const { runJob } = await import('../job.js');
  await runJob(await (await fetch('/job')).json(), (outcome) => post('/outcome', outcome));
  await post('/end', {});
} catch (error) {
  await post('/end', { error: String(error) });
}
