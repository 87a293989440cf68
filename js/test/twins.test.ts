/** What exists in both languages answers the cases that `tests/export/record.py` recorded from Python. */
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { readFragment } from "../src/backends/offline/fragment";
import type { Json } from "../src/backends/offline/fragment_format";
import { link } from "../src/backends/offline/link";
import { csvOf } from "../src/exports/csv";
import { flowchart } from "../src/exports/mermaid";
import type { Slice, View } from "../src/generated/wire";
import { Graph } from "../src/graph/graph";
import { drawn, layOut } from "../src/layout/layout";
import { flowOf } from "../src/layout/sankey";
import { sceneOf } from "../src/layout/scene";

interface Pictures {
  slice: Slice;
  cases: { view: View; layout: unknown; mermaid?: string; csv?: string }[];
}

const recorded = <T>(name: string) =>
  Object.entries<T>(JSON.parse(readFileSync(`../tests/export/cases/${name}.json`, "utf8")));

/** Python leaves out a field that has its default. */
function bare(slice: Slice): unknown {
  const isDefault = (key: string, value: unknown) =>
    key === "declared" ? value : value === "position" || !value || JSON.stringify(value).match(/^(\[]|\{})$/);
  return JSON.parse(
    JSON.stringify(slice, function (key, value) {
      return !Array.isArray(this) && isDefault(key, value) ? undefined : value;
    }),
  );
}

for (const [name, { slice, cases }] of recorded<Pictures>("layouts")) {
  for (const [at, { view, layout, mermaid, csv }] of cases.entries()) {
    test(`${name} ${at}: the picture of ${view.focus ?? "everything"} and its text exports are Python's`, () => {
      const graph = new Graph(slice);
      const scene = sceneOf(graph, view);
      const { cards, routes, lanes, width, height } = layOut(scene);
      const flow = flowOf(scene);
      const found = {
        cards: cards.map(({ card, x, y, width, height }) => [
          ...[card.id, card.subtitle, card.state, card.hidden],
          card.rows.map((row) => `${row.name} ${row.mark ?? ""} ${row.state}`),
          ...[x, y, width, height],
        ]),
        wires: routes.map((route) => `${route.wire.kind} ${route.wire.state} ${drawn(route)[0]}`),
        lanes: lanes.map((lane) => [lane.layer, lane.x, lane.width, lane.inner, lane.count]),
        size: [width, height],
        bars: flow.cards.map((it) => [it.of.id, it.columnName, it.x, it.y, it.width, it.height]),
        bands: flow.bands.map((it) => [createHash("sha256").update(it.d).digest("hex").slice(0, 8), it.backward]),
      };
      assert.deepEqual(found, layout);
      if (mermaid) assert.equal(flowchart(graph, scene), mermaid);
      if (csv) assert.equal(csvOf(graph, view, scene), csv);
    });
  }
}

for (const [name, { files, slice }] of recorded<{ files: Record<string, Json>; slice: Slice }>("unions")) {
  test(`fragments unite as in Python: ${name}`, () => {
    const units = Object.entries(files).map(([file, document]) => readFragment(document, file));
    assert.deepEqual(bare(link(units)), bare(slice));
  });
}
