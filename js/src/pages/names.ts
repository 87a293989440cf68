/** An export has a stand-in such as `local-d1d06391/` for each local folder (`diagram/local.py`). A reader needs none. */
import type { Slice } from "../generated/wire";

const STAND_IN = /(?:\bfile:(?:\/\/)?|(?<![\w-])|(?<=\\n))(local-[0-9a-f]{8})\b(\/?)/g;

/** Parse JSON that holds a slice, less its stand-ins. Where two nodes would then be one, their folders get numbers. */
export function withPlainNames<T extends { slice: Slice }>(json: string): T {
  const data: T = JSON.parse(json);
  if (json.search(STAND_IN) < 0) return data;
  const named = data.slice.outline.nodes.map(({ id }) => [id, id.replace(STAND_IN, "")] as const);
  const counts = new Map([["", 1]]);
  for (const [, short] of named) counts.set(short, (counts.get(short) ?? 0) + 1);
  const clashing = named.filter(([, short]) => counts.get(short) !== 1);
  const numbered = [...new Set(clashing.flatMap(([id]) => [...id.matchAll(STAND_IN)].map((it) => it[1])))];
  return JSON.parse(
    json.replace(STAND_IN, (_, folder, slash) =>
      numbered.includes(folder) ? `folder-${numbered.indexOf(folder) + 1}${slash}` : slash ? "" : "folder",
    ),
  );
}
