/** The hierarchy of a graph's parts. Python decides what they are: see `diagram/parts.py`. */
import type { Outline, Part as Sent } from "../generated/wire";

export interface Part extends Sent {
  /** The same in every slice, and after a reload. */
  id: string;
  /** Its position in the outline. */
  at: number;
  /** From the part on the map down to this one. */
  trail: Part[];
}

export function partsOf({ parts = [] }: Outline): Part[] {
  const [linked, ids] = [[] as Part[], new Set<string>()];
  parts.forEach((sent, at) => {
    const parent = linked[sent.parent ?? -1];
    const part: Part = {
      ...sent,
      at,
      id: `${parent?.id ?? `\n${sent.shelf ? "" : sent.layer}`}\n${sent.name}`,
      trail: [],
    };
    if (ids.has(part.id)) part.id += at;
    ids.add(part.id);
    part.trail = [...(parent?.trail ?? []), part];
    linked.push(part);
  });
  return linked;
}
