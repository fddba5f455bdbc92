// An artifact's content never comes from the index: it is verified against the journal each time.
import { saveFile } from '../../util/replace-file.ts';
import { createHomeRuntime } from '../../runtime/home-runtime.ts';
import type { Store } from '../../stores/store.ts';
import type { ArtifactContent } from '../views.ts';

const MAX_TEXT_BYTES = 256 * 1024;
const MAX_IMAGE_BYTES = 16 * 2 ** 20;

const runtime = createHomeRuntime();

export async function previewArtifact(
  store: Store,
  runId: string,
  id: string,
): Promise<ArtifactContent> {
  const { artifact, bytes } = await runtime.readArtifact(runId, id, { store });
  const { mediaType } = artifact;
  if (/^image\/(png|jpeg|gif|webp)$/.test(mediaType) && bytes.length <= MAX_IMAGE_BYTES) {
    const base64 = Buffer.from(bytes).toString('base64');
    return { kind: 'image', dataUrl: `data:${mediaType};base64,${base64}` };
  }
  if (!/^text\/|json|xml/.test(mediaType)) return { kind: 'binary' };
  const cut = bytes.length > MAX_TEXT_BYTES;
  const text = new TextDecoder().decode(bytes.subarray(0, MAX_TEXT_BYTES), { stream: cut });
  return { kind: 'text', text, cut };
}

export async function saveArtifact(
  store: Store,
  runId: string,
  id: string,
  file: string,
): Promise<void> {
  const { bytes } = await runtime.readArtifact(runId, id, { store });
  await saveFile(file, bytes, { overwrite: true });
}
