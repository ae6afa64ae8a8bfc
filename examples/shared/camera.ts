// For a page with a <button>, and a <video> in a <figure>.
import { showStatus } from './page.js';

const button = document.querySelector('button') as HTMLButtonElement;
const figure = document.querySelector('figure') as HTMLElement;
const video = document.querySelector('video') as HTMLVideoElement;

let camera: MediaStream | undefined;

function stopCamera() {
  for (const track of camera?.getTracks() ?? []) track.stop();
}

function offerToStart() {
  stopCamera();
  camera = undefined;
  figure.hidden = true;
  button.textContent = 'Start the camera';
  button.disabled = false;
  showStatus('The camera is off');
}

/** Makes the button start and stop the camera. While that is on, `onFrame` is called for one frame after another. */
export function offerCamera(onFrame: (video: HTMLVideoElement) => Promise<void>): void {
  button.addEventListener('click', async () => {
    if (camera) return stopCamera();
    button.disabled = true;
    try {
      camera = await navigator.mediaDevices.getUserMedia({ video: true });
      button.textContent = 'Stop';
      button.disabled = false;
      video.srcObject = camera;
      await video.play();
      figure.hidden = false;
      while (camera.active) {
        await onFrame(video);
        await new Promise(requestAnimationFrame);
      }
    } finally {
      offerToStart();
    }
  });
  offerToStart();
}
