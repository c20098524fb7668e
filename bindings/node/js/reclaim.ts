// Frees the textures that nobody deletes. In Node the addon does that itself.

export { onDevice as reclaimable } from './store';
