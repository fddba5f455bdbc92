// Reins's own directories, durable and serialized file writes, and content digests.
export { realDisk } from '../../util/disk.ts';
export { getBundledPath, getReinsHome } from '../../util/home.ts';
export { computeJsonDigest, computeSha256 } from '../../util/json.ts';
export { Mutex } from '../../util/mutex.ts';
export { createFile, describeFileError, replaceFile, saveFile } from '../../util/replace-file.ts';
