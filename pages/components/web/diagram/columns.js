// The columns' elements: built once for a network, and repainted for each frame.

import { button, element, figure, percent, setText, whole } from "./dom.js";
import { clear, colour, paintImage, paintKernel, paintPlane } from "./paint.js";

const DECADES = 4; // a gradient this many powers of ten below the largest has faded away

export const isMap = (shape) => shape.length === 3;
export const isImage = (column) => column.kind === "input" && isMap(column.shape);
const isPooled = (column) => isMap(column.shape) && `${column.shape}` !== `${column.outShape}`;

// What a unit is drawn from, in order, each with its width in cells.
export function partsOf(column) {
  if (isImage(column)) return { image: 1.6 };
  const label = column.names && { label: 0 };
  if (column.watched) return { ...label, plot: 1, ...(column.last && { caption: 0 }) };
  const parts = column.pictured ? { kernel: column.kind === "dense" ? 1 : 0.62 } : {};
  if (column.last) return { ...parts, answer: 2.7 };
  if (!isMap(column.shape)) return { ...label, ...parts, ...(column.plotted && { plot: 1 }), dot: 0.42 };
  return { ...parts, active: 1, ...(isPooled(column) && { out: 0.7 }) };
}

export const isDotted = (column) => `${Object.keys(partsOf(column))}` === "dot";

export const longestInputName = ({ names, units }) => Math.max(0, ...units.map((unit) => names?.[unit].length ?? 0));

function buildPart(name, cells) {
  if (name === "label" || name === "caption") return element("span", name);
  if (name === "plot") return element("span", "plot", element("canvas"));
  if (name === "dot") return element("i", "dot");
  if (name === "answer") {
    return element(
      "span",
      "outcome",
      element("b", "name"),
      element("span", "bar", element("i")),
      element("span", "share"),
    );
  }
  const tile = element("span", `tile ${name}`, element("canvas"));
  tile.style.setProperty("--size", cells);
  tile.dataset.part = name;
  return tile;
}

function buildUnit(column, slot) {
  const parts = Object.entries(partsOf(column)).map(([name, cells]) => buildPart(name, cells));
  const unit = Object.assign(element("div", "unit", parts), { role: "button", tabIndex: -1 });
  unit.spot = { place: column.place, slot };
  return unit;
}

function buildLayers(column, diagram) {
  const { editor, data } = diagram;
  const add = (index) =>
    editor && button("add", "+", (event) => editor.add(index, event.target), `Add a layer at place ${index + 1}`);
  // An open block's name is on the button that closes it.
  const named = column.layers.filter(({ block }) => editor || !block || !column.inside);
  const chips = named.map(({ index, text, full, part }) => {
    const open = (event) => {
      if (editor) return editor.change(index, event.target);
      if (column.opens && data.unitsOpen) return diagram.send({ action: "unfold", stage: column.opens });
      diagram.send({ action: "layer", stage: column.stage, index });
    };
    const chip =
      editor || data.layersOpen
        ? button("chip", text, open, `Layer ${index + 1}: ${full}`)
        : element("span", "chip", text);
    chip.dataset.index = index;
    chip.classList.toggle("failing", index === data.editor?.failing);
    return element("span", "link", !part && add(index), chip);
  });
  const size = isImage(column) ? column.shape.join("×").replace(/×1$/, "") : `${whole(column.count)} inputs`;
  if (column.kind === "input" && (isImage(column) || !chips.length)) chips.unshift(element("span", "link", size));
  if (column.last) {
    const open = () => diagram.send({ action: "layer", stage: column.stage });
    const text = column.units.length === 1 ? "sigmoid" : "softmax";
    const chip = data.unitsOpen ? button("chip", text, open, "The output layer") : element("span", "", text);
    chips.push(element("span", "link", add(data.editor?.layers.length), chip));
  }
  return element("div", "layers", chips);
}

// The second half of a double click would land on whatever the first has put there.
const once = (diagram, event) => (click) => click.detail > 1 || diagram.send(event);

function buildFold(column, diagram) {
  const ticks = column.folded.map(({ stage, text }) => {
    const number = element("b", "", text.match(/^block (\d+)$/)?.[1]);
    return button("tick", [element("i"), number], once(diagram, { action: "unfold", stage }), `Unfold ${text}`);
  });
  return element("div", "fold", ticks);
}

function buildFooter(column, diagram) {
  const footer = element("footer", "", element("span", "size"));
  if (column.count > column.units.length && !(column.last && column.watched)) {
    const text = `${column.units.length} of ${whole(column.count)}`;
    const open = () => diagram.send({ action: "open", stage: column.stage });
    footer.append(
      diagram.frame ? button("more", [text, element("span", "", " · show all")], open, `${text}: show all`) : text,
    );
  }
  return footer;
}

// A closed block offers to open, and an open one to close again.
function buildDoor({ opens, inside, place, layers }, diagram) {
  if (opens) return button("door", "Open", once(diagram, { action: "unfold", stage: opens }), "Open the block");
  if (!inside || diagram.columns[place - 1].inside) return null;
  const name = layers.find(({ block }) => block)?.text ?? "block";
  return button("door", `${name} ✕`, once(diagram, { action: "close" }), `Close ${name}`);
}

export function buildColumn(column, diagram) {
  const slots = isImage(column) ? [0] : column.units;
  column.nodes = slots.map((_, slot) => buildUnit(column, slot));
  const units = element("div", "units", column.nodes);
  const body = element("div", "body", column.folded.length ? buildFold(column, diagram) : null, units);
  const layers = buildLayers(column, diagram);
  if (column.folded.length) layers.append("pick a bar to unfold");
  const header = element("header", "", element("strong", "", column.title), layers, buildDoor(column, diagram));
  const section = element("section", `column ${column.kind}`, header, body, buildFooter(column, diagram));
  section.classList.toggle("inside", !!column.inside);
  section.classList.toggle("dotted", isDotted(column));
  if (isMap(column.shape))
    section.style.setProperty("--aspect", Math.min(3, Math.max(1 / 3, column.shape[1] / column.shape[0])));
  return section;
}

// Going backward, all columns share one scale, in powers of ten, so that a gradient is seen to vanish.
export function strengthOf(frame, stage) {
  const sizes = frame.sizes.slice(1);
  const strength = 1 + Math.log10(frame.sizes[stage] / Math.max(...sizes)) / DECADES;
  return Math.min(1, Math.max(0.06, strength || 0));
}

export function unitName(column, unit) {
  if (isImage(column)) return "The image";
  if (column.names) return column.names[unit];
  return `${column.kind === "input" ? "Input" : isMap(column.shape) ? "Map" : "Unit"} ${whole(unit + 1)}`;
}

function paintAnswer(node, column, slot, frame, names) {
  const [name, bar, share] = node.querySelector(".outcome").children;
  setText(name, names[slot]);
  const gradient = frame?.backward ? column.now.active.at(slot) : null;
  const value = gradient ?? frame?.shares[slot] ?? 0;
  setText(share, !frame ? "" : frame.backward ? figure(gradient, 1) : percent(frame.shares[slot]));
  bar.firstChild.style.cssText = `width:${100 * Math.abs(value)}%;${frame?.backward ? `background:${colour(value, 1)}` : ""}`;
  node.classList.toggle("best", column.units[slot] === frame?.best);
  node.classList.toggle("truth", column.units[slot] === frame?.label);
}

export function paintColumn(column, section, diagram) {
  const { frame, data } = diagram;
  const strength = frame?.backward ? strengthOf(frame, column.stage) : 1;
  column.nodes.forEach((node, slot) => {
    for (const tile of node.querySelectorAll(".tile")) {
      const [canvas, part] = [tile.firstChild, tile.dataset.part];
      if (part === "kernel") {
        if (canvas.painted !== column.kernels) paintKernel(canvas, (canvas.painted = column.kernels), slot);
      } else if (!frame) clear(canvas);
      else if (part === "image") paintImage(canvas, frame.image);
      else paintPlane(canvas, column.now[part].plane(slot), strength);
    }
    const dot = node.querySelector(".dot");
    const share = frame ? column.now.active.at(slot) / (column.now.active.limit || 1) : 0;
    if (dot) dot.style.setProperty("--fill", colour(share, strength * Math.abs(share) ** 0.6));
    if (dot) dot.dataset.value = frame ? figure(column.now.active.at(slot), 1) : "";
    const label = node.querySelector(".label, .caption");
    if (label) setText(label, (label.title = column.last ? data.names[slot] : column.names[column.units[slot]]));
    if (column.last && !column.watched) paintAnswer(node, column, slot, frame, data.names);
    const chosen = data.chosen?.stage === column.stage && data.chosen.unit === column.units[slot];
    node.classList.toggle("chosen", chosen);
    node.classList.toggle("off", chosen && data.chosen.off);
    node.ariaLabel = column.last
      ? `Class ${data.names[slot]}`
      : `${unitName(column, column.units[slot])}: ${column.title}`;
  });
  section.classList.toggle("picked", data.chosen?.stage === column.stage);
  const sized = frame?.backward && column.kind !== "input";
  setText(section.querySelector(".size"), sized ? `gradient ${figure(frame.sizes[column.stage])}` : "");
  section.querySelectorAll(".tick i").forEach((bar, place) => {
    bar.style.width = `${frame ? 100 * strengthOf(frame, column.folded[place].last) : 0}%`;
  });
}
