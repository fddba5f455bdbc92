// Files that usually contain credentials. Except under allow-all, a call that names one needs approval, and searches skip them.
import type { Policy } from '../config/config.ts';

/** Regular expressions over the last segments of a path. */
const FILE_NAMES = [
  /\.env(rc)?([._-][^/]*)?|[^/]*\.env|\.dev\.vars|\.flaskenv/,
  /\.(npmrc|pypirc|pgpass|my\.cnf|htpasswd|dockercfg|s3cfg|boto|vault-token|terraformrc)|[._]netrc/,
  /\.git-credentials|\.[^/]+\/credentials|\.docker\/config\.json|\.git\/(.*\/)?config(\.worktree)?/,
  /([^/]*[._-])?(credentials|secrets?)\.(json|ya?ml|toml|ini|xml|csv|properties|tfrc\.json)/,
  /(client_secret|service[_-]?account)[^/]*\.json/,
  /[^/]*\.(tfstate(\.[^/]*)?|tfvars(\.json)?)|([^/]*\.)?kubeconfig/,
  /[^/]*\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx)|id_(rsa|dsa|ecdsa|ed25519)([_-][^/.]*)?/,
  /\.(bash|zsh|psql|mysql)_history|proc\/[^/]+\/environ/,
  /(\.(ssh|aws|gnupg|kube)|\.config\/(gcloud|gh))(\/.*)?/,
];
const BACKUP_SUFFIX = /(~|\.(bak|backup|old|orig|save|swp))?/;
const PROTECTED = new RegExp(
  `(^|/)(${FILE_NAMES.map(({ source }) => source).join('|')})${BACKUP_SUFFIX.source}$`,
  'is',
);
/** Placeholders that projects commit. */
const EXAMPLE = /(^|\/)(\.env[^/]*[._-](example|sample|template|dist)|(example|sample)\.env)$/i;

/** No system opens a longer path, and the expression is quadratic in its input. */
const MAX_PATH_LENGTH = 4096;

export const protectsFiles = ({ mode }: Policy) => mode !== 'allow-all';

/** Checks only the name, never the content. */
export function isProtectedFile(file: string): boolean {
  const name = file.slice(-MAX_PATH_LENGTH).replaceAll('\\', '/');
  return PROTECTED.test(name) && !EXAMPLE.test(name);
}

/** Whether one alternative of a glob names protected files, as `*.env` does and `*.json` does not. */
export function namesProtectedFile(alternative: string): boolean {
  return isProtectedFile(alternative.replace(/[*?]/g, ''));
}
