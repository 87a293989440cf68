/** What is on screen, with a stand-in for each local folder. Python has chosen both: see `diagram/local.py`. */
import { Graph } from "../graph/graph";
import { pictureOf } from "../layout/folded";
import type { Shown } from "../state";

const escaped = (folder: string) => folder.replace(/[^\w/]/g, "\\$&");

export function withoutLocalFolders(shown: Shown): Shown {
  const { outline, detail } = shown.graph.slice;
  const standIns = new Map(Object.entries({ ...outline.local_folders, ...detail.local_folders }));
  if (!standIns.size) return shown;
  const spelt = [...standIns.keys()].sort((a, b) => b.length - a.length);
  const folders = new RegExp(`(?<![\\w.-])(?:${spelt.map(escaped).join("|")})`, "g");
  const text = (it: string) => it.replace(folders, (folder) => standIns.get(folder) ?? folder);
  const hidden = <T>(value: T): T =>
    JSON.parse(JSON.stringify(value), (_, it) => (typeof it === "string" ? text(it) : it));
  const { folds, groups, open, unfolded } = shown.explored;
  const [graph, view] = [new Graph(hidden(shown.graph.slice)), hidden(shown.view)];
  // A node that is a person's folder is named for it.
  for (const node of graph.nodes.values()) {
    node.name = [...standIns.values()].find((it) => node.id.endsWith(it)) ?? node.name;
  }
  const explored = {
    folds: hidden(folds),
    groups,
    open: new Map(hidden([...open])),
    unfolded: unfolded && hidden(unfolded),
  };
  return { ...shown, graph, view, explored, scene: pictureOf(graph, view, explored) };
}
