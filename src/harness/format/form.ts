// The fields of a tool's form or a plugin's settings, read from a JSON Schema.
import type { Json, JsonObject } from '../util/json.ts';

export interface Field {
  name: string;
  required: boolean;
  schema: JsonObject;
  /** Its allowed values, or for an array those of its items, if the schema lists them. */
  options: { label: string; value: Json }[];
}

const toArray = (value: Json | undefined) => (Array.isArray(value) ? value : []);

const toObject = (value: Json | undefined): JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value) ? value : {};

function createOption(value: Json, title: Json | undefined) {
  const label = title ?? value;
  return { label: typeof label === 'string' ? label : JSON.stringify(label), value };
}

function listOptions(schema: JsonObject): Field['options'] {
  if (schema.type === 'array') return listOptions(toObject(schema.items));
  if (schema.type === 'boolean') return [createOption(true, 'Yes'), createOption(false, 'No')];
  const titles = toArray(schema.enumNames);
  return [
    ...toArray(schema.enum).map((value, index) => createOption(value, titles[index])),
    ...toArray(schema.oneOf ?? schema.anyOf)
      .map(toObject)
      .flatMap(({ const: value, title }) =>
        value === undefined ? [] : [createOption(value, title)],
      ),
  ];
}

export const getFieldTitle = ({ name, schema: { title } }: Pick<Field, 'name' | 'schema'>) =>
  typeof title === 'string' ? title : name;

export function listFormFields({
  schema: { properties, required },
}: {
  schema: JsonObject;
}): Field[] {
  return Object.entries(toObject(properties)).map(([name, property]) => {
    const schema = toObject(property);
    return {
      name,
      required: toArray(required).includes(name),
      schema,
      options: listOptions(schema),
    };
  });
}
