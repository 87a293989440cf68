/** What the map shows: a card for each part, and in the place of the open one what that holds. */
import type { View } from "../generated/wire";
import type { Graph, Node } from "../graph/graph";
import type { Part } from "../graph/parts";
import type { Group, Scope } from "./scope";
import { number } from "./text";

/** How many more members a part or a group shows at each press. */
export const PAGE = 20;

export interface Opened {
  part: Part;
  /** The ids of the cards in its frame. */
  inside: Set<string>;
  /** How many cards it may fill. */
  count: number;
}

const degree = ({ upstream, downstream, beyond = [0, 0] }: Node) =>
  upstream.length + downstream.length + beyond[0] + beyond[1];

/**
 * `count` is how many cards the open part may fill. With no limit, its tables take the place of its own parts.
 * Nodes in `kept` have a card wherever they are.
 */
export function mapScope(graph: Graph, view: View, shown: Node[], kept: Set<Node>, open?: Part, count = PAGE): Scope {
  const groups = new Map<Part, Group>();
  const [nodes, own, shelved]: [Node[], Node[], Node[]] = [[], [], []];
  const trail = open?.trail ?? [];
  /** The outermost part that is not open. If there is none, the open one. */
  const standIn = (part: Part) =>
    (count === Number.POSITIVE_INFINITY && open && part.trail.includes(open) && open) ||
    // Beside a part that is open, all else of its parent is one card.
    part.trail.find(
      (it, depth) => it !== trail[depth] || (it !== open && part.trail[depth + 1] !== trail[depth + 1]),
    ) ||
    part;
  const isShown = (part?: Part) => (trail[0]?.shelf ? part?.trail[0] === trail[0] : !part?.trail[0]?.shelf);
  function groupOf(part: Part): Group {
    const { id, layer, name } = part;
    const group = groups.get(part) ?? { id, layer, name, part, members: [], shown: 0, leftOut: 0 };
    groups.set(part, group);
    return group;
  }

  for (const node of shown) {
    const part = graph.parts[node.part ?? -1];
    const holder = part && standIn(part);
    if (holder && holder === open) own.push(node);
    else if (kept.has(node)) nodes.push(node);
    else if (!isShown(part)) shelved.push(node);
    else if (holder) groupOf(holder).members.push(node);
    else nodes.push(node);
  }
  if (!view.kinds.length && !view.tags.length && !view.jobs.length) {
    const among = (chosen: string[], value: string) => !chosen.length || chosen.includes(value);
    for (const rest of graph.slice.outline.left_out ?? []) {
      const part = graph.parts[rest.part ?? -1];
      if (part && isShown(part) && among(view.layers, rest.layer) && among(view.domains, rest.domain))
        groupOf(standIn(part)).leftOut += rest.count;
    }
  }

  const inner = [...groups.keys()].filter((part) => open && part.trail.includes(open) && part !== open);
  const inside = new Set(inner.map((part) => part.id));
  // The card for the rest would take the place of the last one.
  const room = Math.max(count - inner.length, 0) + (own.length + inner.length === count + 1 ? 1 : 0);
  own.sort((a, b) => degree(b) - degree(a));
  own.forEach((node, at) => {
    if (open && at >= room && !kept.has(node)) groupOf(open).members.push(node);
    else {
      nodes.push(node);
      inside.add(node.id);
    }
  });
  for (const [part, group] of groups) {
    const left = group.members.length + group.leftOut;
    if (part === open) group.name = `${number(left)} more`;
    else if (trail.includes(part)) group.name = `rest of ${part.name}`;
  }
  const sorted = [...groups].sort(([a], [b]) => a.at - b.at).map(([, group]) => group);
  const opened = open && { part: open, inside: inside.add(open.id), count };
  return { nodes, groups: sorted, shelved: trail[0]?.shelf ? [] : shelved, opened, standIn };
}
