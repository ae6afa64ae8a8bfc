// Drives the face tracking, with a canvas for its camera.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { sharedFolder } from '../../scripts/lib/paths.js';
import { mediaPipeFolder } from '../support/hub.js';
import { openExample } from './pages.js';

/** The middle of the astronaut's face, in the photograph's pixels. */
const face = { x: 223, y: 125 };

/** Runs on the page. `film(x, y, angle)` shows the face there, and `film()` only the wall. */
async function installCamera([url, face]) {
  const photograph = Object.assign(new Image(), { src: url });
  await photograph.decode();
  const scene = Object.assign(document.createElement('canvas'), { width: 400, height: 300 }).getContext('2d');
  globalThis.film = (x, y, angle) => {
    scene.reset();
    scene.fillStyle = '#ccc';
    scene.fillRect(0, 0, 400, 300);
    if (x === undefined) return;
    scene.translate(x, y);
    scene.rotate(angle);
    scene.drawImage(photograph, -face.x, -face.y);
  };
  navigator.mediaDevices.getUserMedia = async () => {
    const stream = scene.canvas.captureStream();
    film();
    return stream;
  };
}

/** Runs on the page. Whether what is drawn is as large as the face, and has its centre there. */
function isDrawnAround([x, y]) {
  const canvas = document.querySelector('canvas');
  const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
  const drawn = [...Array(data.length / 4).keys()].filter((pixel) => data[4 * pixel + 3] > 0);
  return [
    [x, drawn.map((pixel) => pixel % canvas.width)],
    [y, drawn.map((pixel) => pixel / canvas.width)],
  ].every(([centre, places]) => {
    const [least, most] = [Math.min(...places), Math.max(...places)];
    return Math.abs((least + most) / 2 - centre) < 8 && most - least > 80 && most - least < 125;
  });
}

export async function tracksFace(t, base) {
  const folder = mediaPipeFolder(t);
  if (!folder) return;
  const files = ['face_detection_short_range.tflite', 'face_landmark.tflite'].map((file) => [file, join(folder, file)]);
  const hub = { 'https://storage.googleapis.com/mediapipe-assets': Object.fromEntries(files) };
  const { page, until } = await openExample(t, `${base}face-tracking/`, hub);
  await until('button:enabled');
  const photograph = readFileSync(join(sharedFolder, 'samples/astronaut.png'), 'base64');
  await page.evaluate(installCamera, [`data:image/png;base64,${photograph}`, face]);
  await page.click('button');

  // It finds the face, follows it as it moves and tilts, loses it, and finds it elsewhere.
  for (const places of [
    [
      [130, 140, 0],
      [150, 150, 0.3],
    ],
    [[290, 160, -0.3]],
  ]) {
    await page.evaluate(() => film());
    await until('output:has-text("Looking for a face")');
    for (const place of places) {
      await page.evaluate((place) => film(...place), place);
      await until('output:has-text("Tracked")');
      await page.waitForFunction(isDrawnAround, place, { polling: 100 });
    }
  }
}
