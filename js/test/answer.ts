/** Reads a slice and questions from standard input, and prints the browser's answers. See tests/diagram/test_twins.py. */
import { readFileSync } from "node:fs";
import type { Slice } from "../src/generated/wire";
import { gapsAt, gapsOfTrace } from "../src/graph/gaps";
import { Graph, nameOf, WAYS } from "../src/graph/graph";
import { idleUsesOf, impactOf } from "../src/graph/impact";
import { isComplete } from "../src/graph/path";
import { search } from "../src/graph/search";
import { taggedIn } from "../src/graph/tagged";
import { traceColumn, traceNodes } from "../src/graph/trace";

const asked: { slice: Slice; names: string[]; texts: string[]; tags?: string[] } = JSON.parse(readFileSync(0, "utf8"));
const graph = new Graph(asked.slice);

function about(name: string) {
  const target = graph.find(name);
  const node = target && graph.nodes.get(target.node);
  if (!node) return null;
  const trace = WAYS.flatMap((way) =>
    target.column === null
      ? [...traceNodes(node, way)].slice(1).map(([it, depth]) => [it.id, way, depth])
      : traceColumn(graph, target, way)
          .hops.slice(1)
          .map((hop) => [nameOf(hop), way, hop.depth]),
  );
  return {
    trace,
    impact: impactOf(graph, target).map((it) => [nameOf(it), it.effect, it.ambiguous]),
    idle: idleUsesOf(graph, target, impactOf(graph, target)),
    complete: isComplete(graph, target),
    originGaps: gapsOfTrace(graph, target, "upstream").map((it) => it.doubt[2]),
    impactGaps: gapsAt(graph, [target, ...impactOf(graph, target)], "downstream").map((it) => it.doubt[2]),
  };
}

const searches = asked.texts.map((text) => search(graph, text).best.map(nameOf));
const tagged = asked.tags?.map((tag) => taggedIn(graph, tag));
process.stdout.write(JSON.stringify({ names: asked.names.map(about), searches, tagged }));
