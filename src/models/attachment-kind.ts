import type { Attachment } from './model.js';

/** Many mail programs call every file `application/octet-stream`, so the name counts too. */
export function attachmentKind({
  name,
  mediaType,
}: Pick<Attachment, 'name' | 'mediaType'>): 'pdf' | 'image' | undefined {
  if (mediaType === 'application/pdf' || /\.pdf$/i.test(name)) return 'pdf';
  return mediaType.startsWith('image/') || /\.(jpe?g|png|gif|webp)$/i.test(name) ? 'image' : undefined;
}
