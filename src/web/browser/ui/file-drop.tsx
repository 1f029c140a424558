import { Upload } from 'lucide-preact';
import type { VNode } from 'preact';

interface Props {
  label: string;
  accept?: string;
  multiple?: boolean;
  /** Takes a folder, with all the files below it. */
  webkitdirectory?: boolean;
  onFiles: (files: File[]) => void;
}

/** The input covers the whole box, so the browser itself takes a drop, a click or a key. */
export function FileDrop({ label, onFiles, ...input }: Props): VNode {
  return (
    <label class="file-drop">
      <Upload /> {label}
      <input
        {...input}
        type="file"
        onChange={({ currentTarget }) => {
          onFiles([...(currentTarget.files ?? [])]);
          currentTarget.value = '';
        }}
      />
    </label>
  );
}
