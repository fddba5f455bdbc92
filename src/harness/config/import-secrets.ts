// Distinguishes secrets from settings in another app's config, and names each secret.
import { unescape } from 'node:querystring';

/** A secret that imported bindings refer to. */
export interface ImportedSecret {
  name: string;
  /** A description of its source. */
  origin: string;
  /** Set only if the file contained it. For a keychain: never print it or write it to a file. */
  value?: string;
}

const SECRET_WORD =
  /^(pat|pw|pwd|pass|pin|auth|sig|jwt|dsn|salt|creds?|bearer|session|cookie|webhook|signature|authorization|passphrase|passcode|psk|t?otp|mnemonic|cookies|sid|(db|user|admin|root)(pass|pwd))$|(key|token|secret|passw(or)?d|credential|sess(ion)?id)s?$/;
/** Final words that mark a name as metadata of a secret, as in TOKEN_FILE or MAX_TOKENS. */
const METADATA_SUFFIX = /^(file|path|dir|mode|type|method|timeout|enabled|server|host|issuer)$/;
const KEY_PREFIX =
  /(?<![\w-])(sk[-_](?=[\w-]{12})|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|AKIA|AIza|eyJ|ntn_|lin_api_|figd_|tvly-|pplx-|-----BEGIN|Bearer\s+(?!none\b)\S)/;
const UUID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/i;
/** Credentials before a host: in a URL, in a Go or Oracle DSN, or as a token without a user. */
const USER_INFO =
  /:\/\/[^\s/:]*:[^\s/]+@|:\/\/[^\s/@:]*:(?!\d+\/)[^\s@]+@|(https?|wss?|nats|rediss?):\/\/[^\s/@]+@|:(thin|oci):[^\s@]+\/[^\s@]+@/;
/** A webhook's path is its credential. */
const WEBHOOK_URL = /https?:\/\/(hooks?\.[^\s/]+|[^\s/]+(\/api|\/rest)?\/(web)?hook(s|b2)?)\/\S/i;
const COLON_PAIR = /^([\p{L}\d][\p{L}\d_.@+\\-]+):(?![/\\])(.+)$/u;
const ACCOUNT_NAME = /^(admin|root|user(name)?|sa|guest|elastic)$|@.*\.[a-z]+$/i;
/** Left sides of a colon that are not a user: a scheme, a script, a scope, a file or a host. */
const NAMESPACE =
  /^(npm|jsr|node|github|file|jdbc|sqlite|md|arn|urn|mailto|start|dev|build|serve|mcp|read|write|localhost)$|\.(py|[cm]?[jt]s|internal)$/;
/** Right sides of a colon that are not a password: a port, a version, an image tag or a variable. */
const QUALIFIER =
  /^(\d{1,5}([:/].*)?|v?\d+(\.\d+)+(-[\w.-]+)?|(v?\d{1,3}[a-z]?|latest|main|dev|local|stable|alpine|slim)(-[a-z\d.]+)*|none|\*)$/;
/** Flags and variables whose values have colons for another reason. */
const COLON_SETTING =
  /(model|image|scope|tag|label|header|volume|host|debug|tool|filter|namespace)s?$|^-[Hv]$/i;
const USER_FLAG = /^(-u|--user(name)?|--login)$/;
/** Command lines after which `-p` names a package, a Python version or a project. */
const LAUNCHER = /(^|[/\\ ])(npx|bunx|uvx|compose)(\.\w+)?( -y| --yes| -[pf] \S+)*$/;
/** An image digest or a commit pins a version. */
const PIN = /@sha256:[\da-f]{64}|[@#][\da-f]{40}\b/g;
/** `NAME=value`, `"name": "value"`, `--name value`. The value is not consumed, as it may hold another. */
const ASSIGNMENT =
  /(?<![\w-])(?:([\w-]+)\\*["']?\s*[=:]|(--?[\w-]+)\s(?!-))\s*\\*["']?(?=([^\s"'&,;]{1,200}))/g;
/** How many preceding tokens can decide whether a token is a secret. */
const MAX_CONTEXT_TOKENS = 16;
const PATH_LIKE = /^(\/|~|\.{1,2}[/\\]|[A-Za-z]:[/\\]|\$\{)/;

function isSecretName(name: string): boolean {
  const words = name
    .split(/[^A-Za-z]+|(?<=[a-z])(?=[A-Z])/)
    .filter(Boolean)
    .map((word) => word.toLowerCase());
  if (words.includes('max') || words[0] === 'no' || METADATA_SUFFIX.test(words.at(-1) ?? ''))
    return false;
  return words.some((word) => SECRET_WORD.test(word));
}

/** Excludes boolean flags and paths of credential files, which also have such names. */
function isSecretByName(name: string, value: string): boolean {
  const isFile = PATH_LIKE.test(value) && /\.(json|pem|key|p12|txt|ya?ml)$/.test(value);
  return isSecretName(name) && !isFile && !/^(true|false|none|[01]?)$/i.test(value);
}

/** Generated text changes between digits and letter cases far more often than words and years do. */
function isRandom(text: string): boolean {
  if (text.length >= 32) return true;
  const segments = text.match(/\d+|[A-Z]?[a-z]+|[A-Z]+/g) ?? [];
  const wordChars = segments
    .filter((segment) => /^(?=.*[aeiou])[A-Z]?[a-z]{4,}$|^(19|20)\d\d$/.test(segment))
    .join('').length;
  return text.length >= 12 && segments.length * 3.5 > text.length && wordChars < text.length * 0.75;
}

/** Whether `token` is `user:password`. Any colon pair is, unless it is known to be something else. */
function isCredentialPair(token: string, previous: string): boolean {
  const [, user = '', password = ''] = COLON_PAIR.exec(token) ?? [];
  if (!user || /^[\d.]+:[\d:]+$/.test(token) || password === 'none') return false;
  if (USER_FLAG.test(previous) || ACCOUNT_NAME.test(user)) return true;
  return !COLON_SETTING.test(previous) && !NAMESPACE.test(user) && !QUALIFIER.test(password);
}

/** Whether `token` is a secret by its position in a command line. */
function isSecretToken(token: string, preceding: string[]): boolean {
  const previous = preceding.at(-1) ?? '';
  if (token.split(',').some((item) => isCredentialPair(item, previous))) return true;
  // MySQL's clients take `-u user -ppassword`.
  if (/^-p[^\s-]{3}/.test(token)) return preceding.some((flag) => /^(-u|--user)/.test(flag));
  if (!/^-[kpP]$/.test(previous) || LAUNCHER.test(preceding.slice(0, -1).join(' '))) return false;
  const isPortOrUrl = /^\d{1,5}([.:-]\d{1,5})*(\/\w+)?$|^\w+:\/\//.test(token);
  return !isPortOrUrl && !PATH_LIKE.test(token) && !/^-|^none$/.test(token);
}

/** Whether an argument, a command line or a URL holds what could be a secret. */
export function containsSecret(input: string, preceding: string[] = []): boolean {
  // `none` replaces a variable, so the scheme before it introduces no literal.
  const text = unescape(input)
    .replace(PIN, '')
    .replace(/(Bearer|Basic) ?none$/, 'none');
  const tokens = [...preceding, ...(text.match(/[^\s"'=;]+/g) ?? [])];
  return (
    [KEY_PREFIX, UUID, USER_INFO, WEBHOOK_URL].some((pattern) => pattern.test(text)) ||
    USER_INFO.test(input) ||
    (text.match(/[A-Za-z\d]+/g) ?? []).some(isRandom) ||
    [...text.matchAll(ASSIGNMENT)].some(([, name, flag, value = '']) =>
      isSecretByName(name ?? flag ?? '', value),
    ) ||
    tokens.some(
      (token, index) =>
        index >= preceding.length &&
        isSecretToken(token, tokens.slice(Math.max(0, index - MAX_CONTEXT_TOKENS), index)),
    )
  );
}

/** As `containsSecret`, for one argument. `preceding` is the argv before it. */
export function isSecretArgument(argument: string, preceding: string[]): boolean {
  const previous = preceding.at(-1) ?? '';
  const isValue = /^--?[\w-]+$/.test(previous) && !/^(--|-\D*$)/.test(argument);
  return (isValue && isSecretByName(previous, argument)) || containsSecret(argument, preceding);
}

/** Words in any script, short numbers, and the punctuation of paths, URLs and lists. */
function isPlainSetting(value: string): boolean {
  if (PATH_LIKE.test(value)) return true;
  return value
    .split(/[\s/\\:.,;_@=*?&-]+/)
    .every((part) =>
      /^([A-Z]\d)?(\p{Lu}?[\p{Ll}\p{Lo}\p{M}]*|\p{Lu}+|\p{L}\p{Ll}+(\p{Lu}\p{Ll}+)+)((19|20)\d\d)?$|^(\d{1,6}|\w{1,4})$/u.test(
        part,
      ),
    );
}

/** For a variable or a header. A value that is not clearly a setting counts as a secret. */
export function isSecretValue(name: string, value: string): boolean {
  return isSecretByName(name, value) || containsSecret(value, [name]) || !isPlainSetting(value);
}

const toVariableName = (text: string) =>
  text
    .replace(/(?<=[a-z])(?=[A-Z])/g, '_')
    .replace(/\W+/g, '_')
    .replace(/^(?=\d|$)/, '_')
    .toUpperCase();

/** A name that identifies no server would be shared with other servers by accident. */
const GENERIC = /^((API|ACCESS|AUTH|BEARER|CLIENT|MCP)_?)*(KEY|TOKEN|SECRET|PASSWORD|URL|HEADER)?$/;

/** Allocates one unique name for each distinct secret. */
export class SecretNames {
  readonly #used: Set<string>;
  readonly #namesByKey = new Map<string, string>();

  constructor(usedNames: Iterable<string>) {
    this.#used = new Set(usedNames);
  }

  /** `identity` is equal for two uses of one secret. */
  allocateName(binding: string, preferredName: string, identity: string): string {
    const base = toVariableName(preferredName);
    const key = `${base} ${identity}`;
    const existing = this.#namesByKey.get(key);
    if (existing) return existing;
    const stem =
      GENERIC.test(base) || this.#used.has(base) ? `${toVariableName(binding)}_${base}` : base;
    let name = stem;
    for (let n = 2; this.#used.has(name); n++) name = `${stem}_${n}`;
    this.#used.add(name);
    this.#namesByKey.set(key, name);
    return name;
  }
}
