import { test } from 'node:test';
import { personFinder, segmentsVideo } from '../examples/live-video.js';
import { serveExamples, servers } from '../examples/pages.js';
import { needsChromium } from '../support/browser.js';
import { needsShared } from '../support/shared-models.js';

const needsBoth = { skip: needsChromium.skip || needsShared.skip };

test('the example follows a person in a video with a real model', needsBoth, async (t) => {
  await segmentsVideo(t, await serveExamples(t, servers['a production build']), await personFinder());
});
