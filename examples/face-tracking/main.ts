import { offerCamera } from '../shared/camera.js';
import { showProgress, showStatus } from '../shared/page.js';
import { loadTracker } from './tracker.js';

const canvas = document.querySelector('canvas') as HTMLCanvasElement;
const context = canvas.getContext('2d') as CanvasRenderingContext2D;

const track = await loadTracker({ cache: true, onProgress: showProgress });

offerCamera(async (video) => {
  const start = performance.now();
  const points = await track(video);
  showStatus(points.length > 0 ? `Tracked in ${Math.round(performance.now() - start)} ms` : 'Looking for a face');

  // This also clears it.
  Object.assign(canvas, { width: video.videoWidth, height: video.videoHeight });
  context.fillStyle = '#f5a742';
  for (const { x, y } of points) context.fillRect(x - 1, y - 1, 2, 2);
});
