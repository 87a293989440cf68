/** A saved page, and a notebook's `html` output, which has no heading of its own. */
import type { HeadProps } from "../app";
import { offlineBackend, type PageData } from "../backends/offline";
import { EXPORTS } from "../exports/menu";
import { mount } from "../mount";
import { followAddress } from "./address";
import { followHost } from "./framed";
import { Head } from "./head";
import { withPlainNames } from "./names";
import { pageText } from "./page";
import style from "./page.css";

const LOADED = { title: "Lineage", stamp: "From the files that you loaded" };
const FLOW = "Data flows from left to right.";
const GUIDES = {
  focus: `The text tells where the data starts, and the formula at each step. The diagram draws the same path. ${FLOW}`,
  whole: `${FLOW} Select a table or column, or search for one, to see where it comes from and what it feeds.`,
};

export async function showSavedPage(): Promise<void> {
  const data = withPlainNames<PageData>(pageText());
  const { heading } = data;
  const backend = offlineBackend(data);
  // A frame's steps do not belong in the history of the page around it.
  const address = parent === window && heading ? await followAddress(backend) : undefined;
  const leads = data.view.selected !== null;
  const guide = leads && data.view.direction !== "downstream" ? GUIDES.focus : GUIDES.whole;
  const SavedHead = (props: HeadProps) => (
    <Head
      {...props}
      {...(backend.brought() || !heading ? LOADED : { ...heading, guide })}
      problem={address?.problem()}
    />
  );
  if (!heading) followHost();
  mount(
    document.body,
    { ...backend, address },
    { exports: EXPORTS, page: heading ? { Head: SavedHead, leads, style } : {} },
  );
}
