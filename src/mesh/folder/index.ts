export { exportFolder, type ExportOptions, type ExportSource, type ExportSummary } from './export-folder.js';
export {
  fileToStore,
  importFolder,
  type FileItem,
  type ImportOptions,
  type ImportSummary,
  type ImportTarget,
} from './import-folder.js';
export { readFolder, type FolderItem } from './read-folder.js';
