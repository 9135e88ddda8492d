// Loads the network diagram from diagram/, so that its code is not sent along with every stroke.

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".diagram");
  root.loading ??= import(new URL(`${data.folder}/main.js`, document.baseURI)).then((main) => main.mount(root));
  root.loading.then((diagram) => diagram.update(data, (event) => setTriggerValue("event", event)));
}
