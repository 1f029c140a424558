import { fileTypeFromBuffer } from 'file-type';

const KINDS = ['png', 'jpg', 'tif', 'webp', 'gif', 'bmp', 'heic'] as const;

export type PictureKind = (typeof KINDS)[number];

/** By its bytes, so that no decoder is given what only has the name of a picture, such as an SVG. */
export async function pictureKindOf(bytes: Uint8Array): Promise<PictureKind | undefined> {
  const found = await fileTypeFromBuffer(bytes).catch(() => undefined);
  return found?.ext === 'apng' ? 'png' : KINDS.find((kind) => kind === found?.ext);
}
