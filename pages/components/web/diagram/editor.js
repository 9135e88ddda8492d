// The card in which a layer is added, changed, moved or removed.
// Each edit names the layers that were on screen, and the server drops it if they have changed.

import { button, element, placeBeside } from "./dom.js";

function control({ name, value, options }) {
  const kind =
    typeof value === "boolean" ? "checkbox" : typeof value === "number" && !options.length ? "number" : "text";
  const input = Object.assign(element("input"), { name, type: kind, step: "any", required: kind !== "checkbox" });
  input[kind === "checkbox" ? "checked" : "value"] = value ?? "";
  const title = name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
  const label = element(
    "label",
    name === "layers" ? "wide" : "",
    element("span", "", name === "layers" ? "Layers inside" : title),
    input,
  );
  if (options.length) {
    label.append(
      Object.assign(
        element(
          "datalist",
          "",
          options.map((option) => new Option(option)),
        ),
        { id: `options-${name}` },
      ),
    );
    input.setAttribute("list", `options-${name}`);
  }
  return label;
}

export class Editor {
  card = Object.assign(element("form", "card editor"), { role: "dialog", ariaLabel: "Layer", hidden: true });

  constructor(diagram) {
    this.diagram = diagram;
  }

  close() {
    if (this.card.matches(":focus-within")) this.opener.focus();
    this.card.hidden = true;
  }

  show(opener, title, ...content) {
    Object.assign(this, { opener, shown: this.diagram.data.editor.text });
    const header = element(
      "header",
      "",
      element("strong", "", title),
      button("plain", "✕", () => this.close(), "Close"),
    );
    this.card.replaceChildren(header, ...content);
    this.card.hidden = false;
    placeBeside(this.card, opener.getBoundingClientRect());
    this.card.querySelector("input, .kinds button, .actions button:enabled").focus();
  }

  send(action, index, more) {
    if (this.card.hidden) return;
    this.close();
    this.diagram.send({ action, index, shown: this.shown, ...more });
  }

  form(opener, title, { kind, about, settings }, action, index, ...buttons) {
    const submit = settings.length > 0 && element("button", "primary", action === "add" ? "Add" : "Apply");
    const fields = element("div", "fields", settings.map(control));
    this.show(opener, title, element("p", "note", about), fields, element("div", "actions", submit, buttons));
    this.card.onsubmit = (event) => {
      event.preventDefault();
      const inputs = [...fields.querySelectorAll("input")];
      const values = Object.fromEntries(
        inputs.map((input) => [input.name, `${input.type === "checkbox" ? input.checked : input.value}`]),
      );
      this.send(action, index, { kind, values });
    };
  }

  change(index, opener) {
    const { layers } = this.diagram.data.editor;
    const act = (text, action, disabled) =>
      Object.assign(
        button("plain", text, () => this.send(action, index)),
        { disabled },
      );
    const buttons = [
      act("Earlier", "earlier", index === 0),
      act("Later", "later", index === layers.length - 1),
      act("Remove", "remove", false),
    ];
    this.form(opener, `Layer ${index + 1}: ${layers[index].kind}`, layers[index], "change", index, ...buttons);
  }

  add(index, opener) {
    const choose = (layer) =>
      layer.settings.length
        ? this.form(opener, `New layer: ${layer.kind}`, layer, "add", index)
        : this.send("add", index, { kind: layer.kind, values: {} });
    const possible = this.diagram.data.editor.kinds.filter(({ onlyFirst }) => !onlyFirst || index === 0);
    const kinds = possible.map((layer) =>
      Object.assign(
        button("plain", layer.kind, () => choose(layer)),
        { title: layer.about },
      ),
    );
    this.show(opener, "Add a layer here", element("div", "kinds", kinds));
  }
}
