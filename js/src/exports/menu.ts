/** The entries of the Export menu. Python makes a page and a figure, and the browser the texts. */
import type { View } from "../generated/wire";
import { caveatOf } from "../graph/gaps";
import { sceneOf } from "../layout/scene";
import type { Export, Shown } from "../state";
import { csvOf } from "./csv";
import { withoutLocalFolders } from "./local";
import { flowchart } from "./mermaid";
import { pngOf } from "./png";

function download(view: View, suffix: string, content: Blob): void {
  const name = (view.selected ?? view.focus ?? "lineage").replace(/[^\p{L}\p{N}._-]+/gu, "-").slice(-100);
  const link = document.createElement("a");
  link.href = URL.createObjectURL(content);
  link.download = `${name}.${suffix}`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** Gives null if a later press took this one's place. */
type Make = (shown: Shown) => BlobPart | Promise<BlobPart | null>;

const entry = (label: string, suffix: string, type: string, make: Make): Export => ({
  label,
  async run(onScreen: Shown) {
    const shown = withoutLocalFolders(onScreen);
    const content = await make(shown);
    if (content !== null) download(shown.view, suffix, new Blob([content], { type }));
  },
});

/** With no Python to ask, a page has only the figure of the view that it was saved with, and its entry says so. */
const figureEntries = (suffix: string, convert: (svg: string) => Blob | Promise<Blob>): Export[] => [
  {
    label: suffix.toUpperCase(),
    offered: (backend) => backend.figure !== undefined,
    async run(shown) {
      const svg = await shown.backend.figure?.(shown.view);
      if (svg) download(withoutLocalFolders(shown).view, suffix, await convert(svg));
    },
  },
  {
    label: `${suffix.toUpperCase()} of the opening view`,
    offered: (backend) => backend.savedFigure?.() !== undefined,
    async run(shown) {
      const saved = shown.backend.savedFigure?.();
      if (saved) download(withoutLocalFolders({ ...shown, view: saved.view }).view, suffix, await convert(saved.svg));
    },
  },
];

/** A text has room for every node of a path. */
const unfolded = ({ graph, view, explored, scene }: Shown) => (scene.folded ? sceneOf(graph, view, explored) : scene);

export const EXPORTS: Export[] = [
  {
    ...entry("HTML", "html", "text/html", async ({ backend }) => (await backend.report?.()) ?? null),
    offered: (backend) => backend.report !== undefined,
  },
  ...figureEntries("svg", (svg) => new Blob([svg], { type: "image/svg+xml" })),
  ...figureEntries("png", pngOf),
  entry("Mermaid", "mmd", "text/plain", (shown) => {
    const { graph, view } = shown;
    const first = caveatOf(graph, view);
    return (first && `---\ntitle: "${first}"\n---\n`) + flowchart(graph, unfolded(shown));
  }),
  entry("CSV", "csv", "text/csv", (shown) => csvOf(shown.graph, shown.view, unfolded(shown))),
];
