export { areasOf, renderArea, type AreaLink, type AreaPayload } from './areas.js';
export { readPath, type PathContent } from './read-path.js';
export { longestNode, pageUrl, parseFilePath, parseUnifiedPath } from './unified-path.js';
