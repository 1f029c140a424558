import type { VNode } from 'preact';
import { isObject, type JsonObject } from '../../../common/json.js';
import { nodeApi } from '../addresses.js';
import { useGet } from '../api/use-load.js';
import { humanise } from '../format.js';
import { Loaded } from '../ui/states.js';
import { Facts, Value } from '../ui/value.js';

/** What a unified path names, such as a schema or the text of a file. */
export function Part({ path }: { path: string }): VNode {
  return (
    <Loaded from={useGet<unknown>(nodeApi(path))}>
      {(value) => (
        <div class="card padded">
          {isObject(value) && isObject(value.properties) ? (
            <SchemaFields properties={value.properties} />
          ) : (
            <Value of={value} />
          )}
        </div>
      )}
    </Loaded>
  );
}

function SchemaFields({ properties }: { properties: JsonObject }): VNode {
  const facts = Object.entries(properties).map(([name, property]): [string, VNode] => {
    const { title, description, type } = isObject(property) ? property : {};
    return [typeof title === 'string' ? title : humanise(name), <Value of={description ?? type} />];
  });
  return <Facts facts={facts} />;
}
