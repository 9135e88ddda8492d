// Loads the network diagram, or the plane alone, from diagram/, so that its code is not sent along with every stroke.

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".diagram");
  const load = (name) => import(new URL(`${data.folder}/${name}`, document.baseURI));
  if (!root.loading) root.style.height = `${data.height}px`; // so that the page does not jump when it is drawn
  root.loading ??= Promise.all([load(data.module), load("dom.js").then((dom) => dom.addStyles(root))]).then(
    ([module]) => module.mount(root),
  );
  root.loading.then((diagram) => diagram.update(data, (event) => setTriggerValue("event", event)));
}
