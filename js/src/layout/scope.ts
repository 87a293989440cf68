/** Which nodes a view shows, and which of them stand in groups. */
import type { Layer, View } from "../generated/wire";
import { farEnd, type Graph, type Node, WAYS, type Way } from "../graph/graph";
import type { Part } from "../graph/parts";
import { type Path, waysOf } from "../graph/path";
import { neighbours, traceNodes } from "../graph/trace";
import { FILTERS } from "../view";
import { mapScope, type Opened } from "./map";

/** With more nodes than this a picture cannot be read, so most of them stand in groups. */
export const GROUP_ABOVE = 60;
/** How many nodes of a long path stay cards while the rest are grouped. */
const NEAREST = 30;
/** How many other neighbours a focused column's table may have and still show them. */
const CONTEXT = 8;

/** A press on a card's side: show its neighbours, or hide all that lies that way. */
export interface Fold {
  node: string;
  way: Way;
  open: boolean;
}

export interface Group {
  id: string;
  layer: Layer;
  name: string;
  /** On the map, the part that it stands for. */
  part?: Part;
  /** Those that the group's card stands for: all of them, less the ones shown as cards. */
  members: Node[];
  shown: number;
  /** Members that only the kernel holds. */
  leftOut: number;
}

export interface Scope {
  /** In the order in which a layout starts out. */
  nodes: Node[];
  groups: Group[];
  /** Those that wait on a shelf, and so have no card. */
  shelved?: Node[];
  opened?: Opened;
  /** On the map, the part whose card stands for an innermost part. */
  standIn?(part: Part): Part;
  /** Most cards are parts, or one is open. */
  isMap?: boolean;
}

export interface Choices {
  folds: Fold[];
  /** How many members of each open group are shown. */
  groups: ReadonlyMap<string, number>;
  /** The id of the part that is open on the map. */
  part?: string;
}

export function scopeOf(graph: Graph, view: View, focus: Path | null, lit: Path | null, choices: Choices): Scope {
  const passes = filterOf(graph, view);
  const known = (ids: Iterable<string>) => [...ids].flatMap((id) => graph.nodes.get(id) ?? []);
  const starts = known([focus, lit].flatMap((path) => path?.start.node ?? []));
  const shown = new Set((focus ? known(focus.nodes.keys()) : [...graph.nodes.values()]).filter(passes));
  for (const node of [...starts, ...(focus ? context(graph, focus, view).filter(passes) : [])]) shown.add(node);
  // A column lights its whole path, and selected code shows what it reads and writes.
  const followed = lit?.start.column
    ? known(nearest(lit))
    : starts.flatMap((it) => WAYS.flatMap((way) => it.uses[way]));
  if (lit?.start.column) for (const node of known(lit.nodes.keys()).filter(passes)) shown.add(node);
  for (const node of followed.filter(passes)) shown.add(node);
  for (const node of shown) if (isLabel(node) && !starts.includes(node)) shown.delete(node);

  const grouped = shown.size > GROUP_ABOVE;
  const inParts = !focus && graph.parts.length > 0 && (grouped || !FILTERS.some((it) => view[it].length));
  const loose = inParts ? [...shown].filter((node) => node.part === undefined).length : 0;
  const isMap = inParts && graph.parts.filter((part) => !part.trail[1] && !part.shelf).length > loose;
  const kept = isMap && lit?.start.column ? [] : followed;
  const cards = new Set([...starts, ...kept, ...(focus ? known(nearest(focus)) : [])]);
  for (const { node: id, way, open } of choices.folds) {
    const node = graph.nodes.get(id);
    if (!node || !shown.has(node)) continue;
    if (open) {
      for (const edge of node[way]) shown.add(farEnd(edge, way));
      if (node[way].length <= GROUP_ABOVE) for (const edge of node[way]) cards.add(farEnd(edge, way));
    } else {
      for (const other of traceNodes(node, way).keys())
        if (other !== node && !starts.includes(other)) shown.delete(other);
    }
  }
  if (inParts) {
    const open = openPart(graph, choices, isMap ? starts[0] : undefined);
    const scope = mapScope(graph, view, [...shown], cards, open, choices.groups.get(open?.id ?? ""));
    return { ...scope, isMap: isMap || open !== undefined };
  }
  return grouped ? inGroups(graph, [...shown], cards, focus, choices.groups) : { nodes: [...shown], groups: [] };
}

/** The one that the reader opened, unless the selection lies in another. */
function openPart(graph: Graph, choices: Choices, selected?: Node): Part | undefined {
  const chosen = graph.parts.find((part) => part.id === choices.part);
  const own = graph.parts[selected?.part ?? -1];
  const isFlat = chosen && own?.trail.includes(chosen) && choices.groups.get(chosen.id) === Number.POSITIVE_INFINITY;
  return own && !own.trail[0]?.shelf && !isFlat ? own : chosen;
}

/** Code that only writes is drawn as a label on its edges. */
export const isLabel = (node: Node) =>
  node.uses.downstream.length > 0 && !node.upstream.length && !node.downstream.length;

export const tagsOf = (node: Node) => [...(node.tags ?? []), ...(node.column_tags ?? [])];

function filterOf(graph: Graph, { layers, domains, kinds, tags, jobs }: View): (node: Node) => boolean {
  if (![layers, domains, kinds, tags, jobs].some((chosen) => chosen.length)) return () => true;
  const inJobs = new Set<Node>();
  for (const job of jobs.flatMap((id) => graph.nodes.get(id) ?? [])) {
    for (const node of [job, ...WAYS.flatMap((way) => neighbours(job, way))]) inJobs.add(node);
  }
  const among = (chosen: string[], values: string[]) => !chosen.length || values.some((it) => chosen.includes(it));
  return (node) =>
    among(layers, [node.layer]) &&
    among(domains, [node.domain ?? ""]) &&
    among(kinds, [node.kind]) &&
    among(tags, tagsOf(node)) &&
    (!jobs.length || inJobs.has(node));
}

/** Around a column, the other tables that feed its table. Around a model object, its relationships. */
function context(graph: Graph, focus: Path, view: View): Node[] {
  const node = graph.nodes.get(focus.start.node);
  if (!node || view.depth === 0) return [];
  if (focus.start.column === null) {
    return WAYS.flatMap((way) => node[way].filter((edge) => edge.relationship).map((edge) => farEnd(edge, way)));
  }
  const others = waysOf(view.direction).flatMap((way) => neighbours(node, way));
  const unseen = [...new Set(others)].filter((other) => !focus.nodes.has(other.id));
  return unseen.length <= CONTEXT ? unseen : [];
}

function nearest(path: Path): string[] {
  const byDistance = [...path.nodes].sort(([, a], [, b]) => Math.abs(a) - Math.abs(b)).map(([id]) => id);
  return byDistance.length > GROUP_ABOVE ? byDistance.slice(0, NEAREST) : byDistance;
}

function inGroups(
  graph: Graph,
  shown: Node[],
  cards: Set<Node>,
  focus: Path | null,
  open: ReadonlyMap<string, number>,
): Scope {
  const groups = new Map<string, Group>();
  function groupOf(layer: Layer, name: string, upstream: boolean): Group {
    // What lies above a focus and what lies below it never share a group, or the group would lie on both sides.
    const id = `\n${layer}\n${name}\n${upstream ? "up" : ""}`;
    const group = groups.get(id) ?? { id, layer, name, members: [], shown: 0, leftOut: 0 };
    groups.set(id, group);
    return group;
  }
  const nodes: Node[] = [];
  for (const node of shown) {
    if (cards.has(node)) nodes.push(node);
    else
      groupOf(
        node.layer,
        graph.parts[node.part ?? -1]?.trail[0]?.name ?? "",
        (focus?.nodes.get(node.id) ?? 0) < 0,
      ).members.push(node);
  }
  for (const group of groups.values()) {
    const alone = group.members.length === 1;
    const out = group.members.splice(0, alone ? 1 : (open.get(group.id) ?? 0));
    group.shown = out.length;
    for (const node of out) nodes.push(node);
    if (alone) groups.delete(group.id);
  }
  return { nodes, groups: [...groups.values()] };
}
