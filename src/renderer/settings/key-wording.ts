import type { KeySource, KeyState } from '../../harness/service/index.ts';
import { useData } from '../data/queries.ts';

export const KEY_SOURCES: Record<KeySource, string> = {
  environment: 'From the environment',
  keychain: 'In the keychain',
  memory: 'In memory until Reins quits',
  locked: 'The keychain will not open it',
  missing: 'Not set',
};

export const lacksValue = ({ source }: KeyState) => source === 'missing' || source === 'locked';

export function useWhereKeysGo(): string {
  const keys = useData('secrets.list').data;
  if (!keys) return '';
  return keys.lasting
    ? 'Reins encrypts keys with this computer’s keychain.'
    : 'No keychain is available here, so Reins keeps keys in memory until it quits.';
}
