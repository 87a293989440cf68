/** What is on screen, with a stand-in for each local folder. Python has chosen both: see `view/local.py`. */
import { Graph } from "../graph/graph";
import { sceneOf } from "../layout/scene";
import type { Shown } from "../state";

const pattern = (folder: string) => folder.replace(/[^\w/]/g, "\\$&").replaceAll("/", "[/\\\\]+");

export function withoutLocalFolders(shown: Shown): Shown {
  const folders = Object.entries(shown.graph.slice.outline.local_folders ?? {});
  if (!folders.length) return shown;
  const rules = folders
    .sort(([a], [b]) => b.length - a.length)
    .map(([folder, name]) => [new RegExp(`(?<=file:(?://)?|^|[^\\w./\\\\:-])${pattern(folder)}`, "g"), name] as const);
  const text = (it: string) => rules.reduce((rest, [folder, name]) => rest.replace(folder, name), it);
  const hidden = <T>(value: T): T =>
    JSON.parse(JSON.stringify(value), (_, it) => (typeof it === "string" ? text(it) : it));
  const { folds, groups, open } = shown.explored;
  const [graph, view] = [new Graph(hidden(shown.graph.slice)), hidden(shown.view)];
  const explored = { folds: hidden(folds), groups, open: new Map(hidden([...open])) };
  return { ...shown, graph, view, explored, scene: sceneOf(graph, view, explored) };
}
