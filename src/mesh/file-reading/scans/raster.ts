export interface Size {
  width: number;
  height: number;
}

export interface Raster extends Size {
  channels: 1 | 4;
  data: Uint8Array | Uint8ClampedArray;
}

/** A sheet of A4 or Letter at 300 dpi, at which tesseract reads best. */
const READ_PIXELS = 8_700_000;
const MAX_SIDE = 16_000;

/** The size in which something is read. */
export function fitted({ width, height }: Size, maxScale: number): Size {
  const scale = Math.min(maxScale, Math.sqrt(READ_PIXELS / (width * height)), MAX_SIDE / Math.max(width, height));
  return { width: Math.ceil(width * scale), height: Math.ceil(height * scale) };
}
