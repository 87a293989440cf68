/** The entry that anywidget loads. */
import { kernelBackend, type Model } from "./backends/kernel";
import { EXPORTS } from "./exports/menu";
import { hidePicture } from "./exports/picture";
import { mount } from "./mount";

/** Each widget loads this module for itself, so these are the views of one widget. */
let views = 0;

/** The kernel lets go of a widget that nothing shows any more. */
function count(model: Model, change: number): void {
  views += change;
  model.set("_views", views);
  model.save_changes();
}

export default {
  render({ model, el }: { model: Model; el: HTMLElement }) {
    const unmount = mount(el, kernelBackend(model), { exports: EXPORTS });
    hidePicture(el, model.get("_picture"));
    count(model, 1);
    return () => {
      unmount();
      count(model, -1);
    };
  },
};
