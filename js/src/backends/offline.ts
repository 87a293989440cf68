/** The backend of a page with no kernel: what is in the page, or the fragments that the reader loads. */
import type { Slice, View } from "../generated/wire";
import type { Graph } from "../graph/graph";
import { isComplete } from "../graph/path";
import { counted, number } from "../layout/text";
import { asPython, saveCall } from "../python";
import { EVERYTHING } from "../view";
import type { Backend } from "./backend";
import { readFiles } from "./offline/files";
import { link } from "./offline/link";

export interface PageData {
  slice: Slice;
  view: View;
  /** The page is a cell's output, so a kernel is near that can show more. */
  in_notebook?: boolean;
  /** What a saved slice is a slice of. */
  note?: string;
  /** The figure of `view`, as SVG. */
  figure?: string;
}

export interface OfflineBackend extends Backend {
  /** Show another graph. */
  replace(slice: Slice, change?: Partial<View>): void;
}

export function offlineBackend({ slice, view, in_notebook, note, figure }: PageData): OfflineBackend {
  const listeners = new Set<() => void>();
  let saved = figure ? { svg: figure, view } : undefined;
  let notice: string | null | undefined;

  function replace(next: Slice, change: Partial<View> = {}): void {
    if (next !== slice) note = saved = undefined;
    [slice, view, notice] = [next, { ...view, ...change }, undefined];
    for (const listener of [...listeners]) listener();
  }

  return {
    slice: () => slice,
    view: () => view,
    update: (change) => replace(slice, change),
    subscribe(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
    replace,
    isExcerpt: () => note !== undefined,
    savedFigure: () => saved,
    async load(files) {
      replace(link(await readFiles(files)), EVERYTHING);
    },
    report: in_notebook
      ? () => Promise.reject(new Error(`This output has no kernel. Run ${saveCall(view)}`))
      : undefined,
    notice(graph) {
      const { outline, detail } = slice;
      if (!in_notebook || (!outline.left_out?.length && detail.nodes.length === outline.nodes.length))
        return note ?? null;
      notice ??= leftOut(graph, view);
      return notice;
    },
  };
}

/** What an output that is too small for the whole graph holds, and the call that shows what it lacks. */
function leftOut(graph: Graph, view: View): string {
  const tables = `${graph.nodes.size < graph.total ? `${number(graph.nodes.size)} of` : "all"} ${counted(graph.total, "node")}`;
  const detailed = graph.slice.detail.nodes.length;
  const holds = `This output holds ${tables}, ${detailed ? `and the columns of ${number(detailed)}` : "but no columns"}.`;
  const selected = graph.find(view.selected);
  if (!selected || isComplete(graph, selected)) {
    return `${holds} For more, run lineage.show("a_table", mode="html"), or lineage.save("lineage.html") for all.`;
  }
  return `${holds} For this selection, run ${asPython({ ...view, focus: view.selected }).slice(0, -1)}, mode="html").`;
}
