import type { Raster } from './raster.js';

const DEGREES = { most: 10, step: 0.25 };
/** How much darker than the pixel above it the upper edge of a letter is. */
const CONTRAST = 25;
/** By how much a slope has to beat the level, so that a picture without lines is left alone. */
const CLEARLY = 1.2;

/**
 * By how many degrees the lines of a small grey picture fall to the right. Tesseract passes over whole lines from about
 * two degrees on. The slope is that at which the edges of the letters heap up in the fewest rows.
 */
export function skewOf({ width, height, data }: Raster): number {
  const edges: number[] = [];
  for (let at = width; at < data.length; at += 1)
    if ((data[at - width] ?? 0) - (data[at] ?? 0) > CONTRAST) edges.push(at);

  function sharpness(degrees: number): number {
    const [slope, rows] = [Math.tan((degrees * Math.PI) / 180), new Float64Array(height + 2 * width)];
    for (const at of edges) {
      const row = width + Math.floor(at / width) - Math.round((at % width) * slope);
      rows[row] = (rows[row] ?? 0) + 1;
    }
    return rows.reduce((sum, count) => sum + count ** 2, 0);
  }

  let best = { degrees: 0, sharpness: CLEARLY * sharpness(0) };
  for (let degrees = -DEGREES.most; degrees <= DEGREES.most; degrees += DEGREES.step) {
    const tried = { degrees, sharpness: sharpness(degrees) };
    if (tried.sharpness > best.sharpness) best = tried;
  }
  return best.degrees;
}
