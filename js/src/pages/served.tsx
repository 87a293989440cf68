/** The page that `lineage-widget serve` gives. */
import type { HeadProps } from "../app";
import { httpBackend, type ServedData } from "../backends/http";
import { EXPORTS } from "../exports/menu";
import { mount } from "../mount";
import { PasteBox, TYPED } from "../paste/box";
import boxStyle from "../paste/box.css";
import { followAddress } from "./address";
import { Head } from "./head";
import { pageText } from "./page";
import style from "./page.css";

export async function showServedPage(): Promise<void> {
  // A token that the server did not need may still stand in the query.
  history.replaceState(history.state, "", location.pathname + location.hash);
  const data: ServedData = JSON.parse(pageText());
  const backend = httpBackend(data);
  const address = await followAddress(backend);

  function ServedHead(props: HeadProps) {
    const isTyped = backend.slice().outline.sources?.[0]?.file === TYPED;
    const brought = isTyped ? "Showing pasted text" : "Showing the files that you loaded";
    const heading = backend.brought()
      ? { title: "Lineage", stamp: brought }
      : { title: data.title, stamp: "Following your files" };
    return (
      <Head {...props} {...heading} problem={address.problem()}>
        <PasteBox app={props.app} backend={backend} />
      </Head>
    );
  }

  const page = { Head: ServedHead, style: style + boxStyle };
  const show = () => mount(document.body, { ...backend, address }, { exports: EXPORTS, page });
  let [shown, unmount] = [backend.brought(), show()];
  // Another graph starts afresh: the camera and the verdicts belong to the one before.
  backend.subscribe(() => {
    if (backend.brought() === shown) return;
    unmount();
    [shown, unmount] = [backend.brought(), show()];
  });
}
