import type { ToolDescriptor } from '../config/tool.ts';

const COMPARED_FIELDS = [
  ['effect', 'Effect'],
  ['description', 'Description'],
  ['inputSchema', 'Input schema'],
  ['version', 'Version'],
] as const;

const formatValue = (value: string | object = '') =>
  typeof value === 'string' ? value : JSON.stringify(value, null, 2);

/** The fields in which two tool descriptors differ, each as text. */
export function listChangedParts(before: ToolDescriptor | undefined, after: ToolDescriptor) {
  return COMPARED_FIELDS.map(([field, label]) => ({
    label,
    before: formatValue(before?.[field]),
    after: formatValue(after[field]),
  })).filter((field) => field.before !== field.after);
}
