// Makes the picture that tesseract is given of a page or a photo.
import { imageSize } from 'image-size';
import sharp, { type Sharp } from 'sharp';
import { decodeHeic } from '../../../common/decode-heic.js';
import { MeshflowError } from '../../../common/errors.js';
import { serveJobs } from '../../../common/process-pool.js';
import { picturesAmong, renderPage } from './pdf-pictures.js';
import type { PictureKind } from './picture-kind.js';
import { fitted, type Raster, type Size } from './raster.js';
import { skewOf } from './skew.js';

/** Decoded pixels lie outside the heap, and so outside its limit. */
const MAX_PIXELS = 120_000_000;
const PIXELS_PER_POINT = 300 / 72;
/** The letters of a screenshot are too small as they are. */
const MAX_ENLARGEMENT = 2;
const THUMBNAIL = { width: 900, height: 900, fit: 'inside', withoutEnlargement: true } as const;
const GLANCE = { ...THUMBNAIL, width: 1600, height: 1600 };

export interface Scan {
  bytes: Uint8Array;
  kind: PictureKind | 'pdf';
}

sharp.cache(false);
sharp.concurrency(1);

/** The frames of an animation are no pages. */
async function countPages({ bytes, kind }: Scan): Promise<number> {
  return kind === 'tif' ? ((await sharp(bytes, { limitInputPixels: false }).metadata()).pages ?? 1) : 1;
}

/** Grey and level. `turn` is clockwise, in degrees, and one for a glance is smaller. */
async function picture(input: Scan & { page: number; turn: number; isGlance?: boolean }): Promise<Uint8Array> {
  const { bytes, kind, turn, isGlance } = input;
  if (kind === 'bmp') {
    // sharp cannot read these, and tesseract can.
    checkSize(imageSize(bytes));
    return bytes;
  }
  const flat = await greyOf((await open(input)).flatten({ background: 'white' }));
  const turned = await greyOf(
    fromRaster(flat)
      .rotate(turn)
      .resize(isGlance ? GLANCE : {}),
  );
  const skew = skewOf(await greyOf(fromRaster(turned).resize(THUMBNAIL)));
  const level = fromRaster(turned).rotate(-skew, { background: 'white' });
  return level.toColourspace('b-w').png({ compressionLevel: 1 }).toBuffer();
}

async function greyOf(image: Sharp): Promise<Raster> {
  const { data, info } = await image.toColourspace('b-w').raw().toBuffer({ resolveWithObject: true });
  return { width: info.width, height: info.height, channels: 1, data };
}

async function open({ bytes, kind, page }: Scan & { page: number }): Promise<Sharp> {
  if (kind === 'pdf') return fromRaster(await renderPage(bytes, page, (points) => fitted(points, PIXELS_PER_POINT)));
  const options = { page: page - 1, autoOrient: true, failOn: 'error', limitInputPixels: false } as const;
  const photo =
    kind === 'heic' ? fromRaster({ ...(await decodeHeic(bytes, checkSize)), channels: 4 }) : sharp(bytes, options);
  const { autoOrient: size } = await photo.metadata();
  checkSize(size);
  return photo.resize({ ...fitted(size, MAX_ENLARGEMENT), fit: 'fill' });
}

const fromRaster = ({ data, ...raw }: Raster): Sharp => sharp(data, { raw });

function checkSize({ width, height }: Size): void {
  if (Math.abs(width * height) <= MAX_PIXELS) return;
  throw new MeshflowError('too_large', `The picture has more than ${MAX_PIXELS / 1e6} megapixels. Scale it down.`);
}

const jobs = {
  countPages,
  picture,
  picturesAmong: ({ bytes, pages }: { bytes: Uint8Array; pages: Parameters<typeof picturesAmong>[1] }) =>
    picturesAmong(bytes, pages),
};

export type PictureJobs = typeof jobs;

serveJobs(jobs);
