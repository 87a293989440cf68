/** A Mermaid flowchart with a box for each node on screen, as `export/mermaid.py` writes it. Only Python folds one. */
import { COLOURS, LAYER_NAMES } from "../generated/theme";
import { type Graph, type Node, nameOf, WAYS } from "../graph/graph";
import { qualifier } from "../layout/card";
import { LAYERS } from "../layout/ranks";
import type { Scene } from "../layout/scene";

/** Mermaid's default limits, less room for a title. */
const MOST_ARROWS = 500;
const MOST_CHARACTERS = 49_800;
/** Labels are read as HTML, as Markdown and for formulas, so only what can mean nothing in any of them stays as it is. */
const SYNTAX = /(?<![a-zA-Z0-9])[-_. ]|[-_. ](?![a-zA-Z0-9])|[^-_. a-zA-Z0-9\xa1-\u{10ffff}]/gu;

const inert = (text: string) => text.replace(SYNTAX, (found) => `#${Math.max(32, found.charCodeAt(0))};`);

/** The nodes that have a card, stand in a group or wait on a shelf, in the graph's order. */
export function nodesShown(graph: Graph, scene: Scene, call: string): Node[] {
  if (scene.cards.some((card) => card.group?.leftOut) || (scene.shelved.length && graph.total > graph.nodes.size))
    throw lacking(call);
  const shown = new Set([...scene.shelved, ...scene.cards.flatMap((card) => card.node ?? card.group?.members ?? [])]);
  return [...graph.nodes.values()].filter((node) => shown.has(node));
}

export const lacking = (call: string) =>
  new Error(`The browser holds only a part of this. To get all of it, run ${call} in Python.`);

export function flowchart(graph: Graph, scene: Scene): string {
  const focus = scene.lit ? `, focus=${JSON.stringify(nameOf(scene.lit.start))}` : "";
  const call = `lineage.save("lineage.mmd"${focus})`;
  const nodes = nodesShown(graph, scene, call);
  const names = new Map(nodes.map((node, at) => [node, `n${at}`]));
  const cards = new Map(scene.cards.map((card) => [card.node, card]));
  const lines = ["flowchart LR"];
  for (const layer of LAYERS) {
    const own = nodes.filter((node) => node.layer === layer);
    if (!own.length) continue;
    lines.push(`  subgraph lane_${layer}["${LAYER_NAMES[layer]}"]`);
    for (const node of own) {
      const listed = [...(scene.lit?.columns.get(node.id)?.values() ?? [])].map((name) => `<i>${inert(name)}</i>`);
      const hidden = cards.get(node)?.hidden ?? [];
      const more = WAYS.flatMap((way, side) => (hidden[side] ? `+${hidden[side]} ${way}` : []));
      const label = [`<b>${inert(node.name)}</b>`, inert(qualifier(node)), ...listed, ...more].join("<br>");
      lines.push(`    ${names.get(node)}("${label}"):::${layer}`);
    }
    lines.push("  end", `  classDef ${layer} stroke:${COLOURS[layer][0]},stroke-width:2px`);
    lines.push(`  style lane_${layer} fill:${COLOURS[layer][0]}14,stroke:none`);
  }
  const arrows = new Set<string>();
  const link = (source: Node, arrow: string, target: Node) =>
    names.has(source) && names.has(target) && arrows.add(`  ${names.get(source)} ${arrow} ${names.get(target)}`);
  for (const { source, target, relationship, carries } of graph.edges) {
    link(source, relationship ? "-.-" : carries === "rows" ? "-.->" : "-->", target);
  }
  for (const { node, state } of scene.cards) {
    if (!node || state !== "selected") continue;
    for (const other of node.uses.upstream) link(other, "-->", node);
    for (const other of node.uses.downstream) link(node, "-->", other);
  }
  const text = `${[...lines, ...arrows].join("\n")}\n`;
  if (arrows.size > MOST_ARROWS || text.length > MOST_CHARACTERS)
    throw new Error(`This is more than Mermaid draws. For a folded chart, run ${call} in Python.`);
  return text;
}
