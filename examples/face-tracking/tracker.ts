// Finds a face with one model, and follows it with another. Both are MediaPipe's own TFLite files.
import { type LoadOptions, load, type Model } from 'tenrec';
import { fromImage } from 'tenrec/image';

const folder = 'https://storage.googleapis.com/mediapipe-assets';

export interface Point {
  x: number;
  y: number;
}

/** A square of the video, turned so that the eyes are level. */
interface Region extends Point {
  size: number;
  angle: number;
}

const detectorSize = 128;
const meshSize = 192;
/** The outer corners of the eyes, among the mesh's points. */
const [rightEye, leftEye] = [33, 263];

/** The centres from which the detector measures: two in each cell of a fine grid, and six in each of a coarse one. */
const anchors = [
  { cells: 16, count: 2 },
  { cells: 8, count: 6 },
].flatMap(({ cells, count }) =>
  Array.from({ length: cells * cells * count }, (_, index) => {
    const cell = Math.floor(index / count);
    const side = detectorSize / cells;
    return { x: ((cell % cells) + 0.5) * side, y: (Math.floor(cell / cells) + 0.5) * side };
  }),
);

/** The mesh was trained on faces with this much room around them. */
function regionAround(centre: Point, size: number, from: Point, to: Point): Region {
  return { ...centre, size: 1.5 * size, angle: Math.atan2(to.y - from.y, to.x - from.x) };
}

function regionOf(points: Point[]): Region {
  const [xs, ys] = [points.map(({ x }) => x), points.map(({ y }) => y)];
  const [left, right, top, bottom] = [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)];
  const centre = { x: (left + right) / 2, y: (top + bottom) / 2 };
  return regionAround(centre, Math.max(right - left, bottom - top), points[rightEye], points[leftEye]);
}

/** Gives the outputs in the file's order. */
async function run(model: Model, pixels: ReturnType<typeof fromImage>): Promise<Float32Array[]> {
  const results = await model.run({ [model.inputs[0].name]: pixels });
  return model.outputs.map(({ name }) => results[name].data as Float32Array);
}

/** Returns what gives the points of the face in the video's present frame, or none. */
export async function loadTracker(options: LoadOptions): Promise<(video: HTMLVideoElement) => Promise<Point[]>> {
  const [detector, mesh] = await Promise.all([
    load(`${folder}/face_detection_short_range.tflite`, { ...options, onProgress: undefined }),
    load(`${folder}/face_landmark.tflite`, options),
  ]);
  const crop = new OffscreenCanvas(meshSize, meshSize).getContext('2d', {
    willReadFrequently: true,
  }) as OffscreenCanvasRenderingContext2D;

  async function detect(video: HTMLVideoElement): Promise<Region | undefined> {
    const size = { width: detectorSize, height: detectorSize };
    const pixels = fromImage(video, { ...size, fit: 'letterbox', layout: 'NHWC', mean: 0.5, deviation: 0.5 });
    const [boxes, logits] = await run(detector, pixels);
    const best = logits.indexOf(Math.max(...logits));
    if (logits[best] < 0) return undefined;

    // A box is its centre, its size, and six points of which the eyes come first.
    const box = boxes.subarray(16 * best);
    const { placement } = pixels;
    const scale = video.videoWidth / placement.width;
    const pointAt = (index: number) => ({
      x: (anchors[best].x + box[index] - placement.x) * scale,
      y: (anchors[best].y + box[index + 1] - placement.y) * scale,
    });
    return regionAround(pointAt(0), box[2] * scale, pointAt(4), pointAt(6));
  }

  async function findPoints(video: HTMLVideoElement, { x, y, size, angle }: Region): Promise<Point[]> {
    const toVideo = new DOMMatrix()
      .translate(x, y)
      .rotate((angle * 180) / Math.PI)
      .scale(size / meshSize)
      .translate(-meshSize / 2, -meshSize / 2);
    crop.reset();
    crop.setTransform(toVideo.inverse());
    crop.drawImage(video, 0, 0);
    const [coordinates, [presence]] = await run(mesh, fromImage(crop.canvas, { layout: 'NHWC' }));
    if (presence < 0) return [];
    return Array.from({ length: coordinates.length / 3 }, (_, index) =>
      toVideo.transformPoint({ x: coordinates[3 * index], y: coordinates[3 * index + 1] }),
    );
  }

  let points: Point[] = [];
  return async (video) => {
    // The last frame's points say where to look, so the detector runs only once the face is lost.
    const region = points.length > 0 ? regionOf(points) : await detect(video);
    points = region ? await findPoints(video, region) : [];
    return points;
  };
}
