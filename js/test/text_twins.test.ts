/** The Export menu writes the texts that `tests/export/test_text_twins.py` recorded from Python. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { csvOf } from "../src/exports/csv";
import { flowchart } from "../src/exports/mermaid";
import type { Slice, View } from "../src/generated/wire";
import { Graph } from "../src/graph/graph";
import { sceneOf } from "../src/layout/scene";

const { slice, cases }: { slice: Slice; cases: { view: View; csv: string; mermaid?: string }[] } = JSON.parse(
  readFileSync("../tests/export/cases/texts.json", "utf8"),
);

for (const [at, { view, csv, mermaid }] of cases.entries()) {
  test(`${at}: the texts of ${view.focus ?? "everything"} are Python's`, () => {
    const graph = new Graph(slice);
    const scene = sceneOf(graph, view);
    assert.equal(csvOf(graph, view, scene), csv);
    if (mermaid) assert.equal(flowchart(graph, scene), mermaid);
  });
}
