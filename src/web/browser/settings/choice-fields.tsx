import type { VNode } from 'preact';
import { useSpaces } from '../api/lookups.js';
import { Field } from '../ui/controls.js';

export function ChoiceField({
  label,
  name,
  choices,
}: {
  label: string;
  name: string;
  choices: [value: string, label: string][];
}): VNode {
  return (
    <Field label={label}>
      {(control) => (
        <select {...control} name={name} required>
          {choices.map(([value, shown]) => (
            <option key={value} value={value}>
              {shown}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

export function SpaceField(): VNode {
  return <ChoiceField label="Space" name="space" choices={useSpaces().map(({ path, name }) => [path, name])} />;
}

export function RoleField(): VNode {
  const roles: [string, string][] = [
    ['Editor', 'Editor: reads and changes'],
    ['Viewer', 'Viewer: only reads'],
    ['Admin', 'Admin: also deletes and grants'],
  ];
  return <ChoiceField label="Role" name="role" choices={roles} />;
}
