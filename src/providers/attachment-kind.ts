import type { Attachment } from './model.js';

/** Many mail programs call every file `application/octet-stream`, so the name counts too. */
export function attachmentKind({
  name,
  mediaType,
}: Pick<Attachment, 'name' | 'mediaType'>): 'pdf' | 'image' | undefined {
  if (mediaType === 'application/pdf' || /\.pdf$/i.test(name)) return 'pdf';
  return mediaType.startsWith('image/') || /\.(jpe?g|png|gif|webp|hei[cf])$/i.test(name) ? 'image' : undefined;
}

export function isHeic({ name, mediaType }: Pick<Attachment, 'name' | 'mediaType'>): boolean {
  return /^image\/hei[cf]/.test(mediaType) || /\.hei[cf]$/i.test(name);
}
