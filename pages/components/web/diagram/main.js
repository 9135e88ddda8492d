// The network diagram: keeps what the server has sent, and fits it to the room that it has.

import { unpacked } from "./arrays.js";
import { buildColumn, isDotted, isMap, longestInputName, paintColumn, partsOf } from "./columns.js";
import { element, figure, setText } from "./dom.js";
import { Editor } from "./editor.js";
import { Film } from "./film.js";
import { drawLines, measure } from "./lines.js";
import { Pointer } from "./pointer.js";
import { Sheet } from "./sheet.js";

const UPRIGHT_BELOW = 440; // pixels of width, under which the network runs downwards
const NARROWEST_COLUMN = 86;
const NARROWEST_ANSWER = 100; // as in diagram.css
const FEW_UNITS = 4;
const KEYS = "Arrow keys move between units, and with Shift between pixels.";

// By diagram, its columns by their digests. They outlive the element, as the server sends each once.
const received = new Map();

function legend({ frame, film, data }) {
  if (film.watched)
    return `Each square is the plane as one unit sees it. Orange is above 0 and blue below.${data.draggable ? " Drag a line up or down to change its weight, or a unit to change its bias." : ""}`;
  if (!frame) return "Grey lines are weights.";
  if (frame.overflowed) return "The numbers have overflowed; those are drawn as zero.";
  if (frame.backward)
    return `The gradient of JCE = ${figure(frame.jce)} flows from the answer back to the input. Paler columns get less of it.`;
  return "Orange adds, blue takes away; a thicker line does more. Point at anything to see its sum.";
}

class Diagram {
  canvas = element("canvas", "lines");
  board = element("div", "board");
  scroller = element("div", "scroller", this.board);
  legend = element("p", "legend");

  constructor(root) {
    Object.assign(this, { root, pointer: new Pointer(this), sheet: new Sheet(this), form: new Editor(this) });
    this.film = new Film(this);
    root.role = "group";
    root.ariaDescription = KEYS;
    root.append(
      this.film.player.node,
      this.scroller,
      this.film.aside,
      this.legend,
      this.sheet.node,
      this.pointer.card,
      this.form.card,
      ...this.film.weights.cards,
    );
    root.onkeydown = ({ key }) => {
      if (key !== "Escape") return;
      this.dismiss();
      if (!this.sheet.node.hidden) this.sheet.closer.click();
    };
    this.board.addEventListener("pointerdown", () => this.form.close());
    const listening = new AbortController();
    const whileShown = (act) => (event) => (root.isConnected ? act(event) : listening.abort());
    const options = { capture: true, passive: true, signal: listening.signal };
    addEventListener(
      "pointerdown",
      whileShown((event) => event.composedPath().includes(root) || this.dismiss()),
      options,
    );
    addEventListener(
      "scroll",
      whileShown(() => this.pointed && this.pointer.refresh()),
      options,
    );
    new ResizeObserver(() => this.columns && root.clientWidth !== this.width && this.draw(true)).observe(root);
  }

  dismiss() {
    this.form.close();
    this.pointer.point(null);
    this.film.weights.close();
  }

  update(data, send) {
    const known = received.get(data.name) ?? {};
    const columns = data.digests.map(
      (digest) => known[digest] ?? (data.columns[digest] && unpacked(data.columns[digest])),
    );
    if (columns.includes(undefined)) return send({ action: "resend" });
    received.set(data.name, Object.fromEntries(data.digests.map((digest, place) => [digest, columns[place]])));
    const signature = JSON.stringify([
      data.digests,
      data.frame,
      data.chosen,
      data.editor,
      data.label,
      data.names,
      data.height,
      data.legend,
      data.plane?.digest,
      data.filmName,
      data.actions,
      data.growing,
    ]);
    this.send = send;
    this.film.weights.answered();
    if (signature === this.signature) return;
    const before = this.columns;
    if (data.editor?.text !== this.data?.editor?.text) this.form.close();
    Object.assign(this, { data, signature, frame: data.frame, editor: data.editor && this.form });
    this.columns = columns.map((column, place) => ({
      ...column,
      place,
      last: column.kind === "dense" && place === columns.length - 1,
      pictured: (place === 1 || column.kind === "depthwise") && !!column.kernels,
      plotted: !!data.plane,
      watched: !!data.plane && !data.frame,
      now: data.frame && unpacked(data.frame.columns[place]),
      nodes: before?.[place]?.nodes,
    }));
    this.film.update(data);
    const outline = this.columns.map((c) => [c.stage, c.title, c.layers, c.shape, c.count, partsOf(c), c.folded, c.inside, c.names, c.units.length]);
    const built = JSON.stringify([
      outline,
      data.height,
      !data.frame,
      data.frame?.backward,
      data.editor?.failing,
      !data.editor,
      data.layersOpen,
      this.film.player.node.hidden,
    ]);
    const fresh = built !== this.built;
    if (fresh) this.build(built);
    this.draw(fresh);
    if (data.editor?.open && data.editor.open.at !== this.opened) {
      this.opened = data.editor.open.at;
      this.board.querySelector(`[data-index="${data.editor.open.index}"]`)?.click();
    }
  }

  build(built) {
    this.sections = this.columns.map((column) => buildColumn(column, this));
    this.board.replaceChildren(this.canvas, ...this.sections);
    this.columns[0].nodes[0].tabIndex = 0;
    Object.assign(this, { built, pointed: null });
    this.root.classList.toggle("backward", !!this.frame?.backward);
    this.root.classList.toggle("editing", !!this.editor);
    this.root.classList.toggle("openable", !!this.data.unitsOpen);
  }

  // Cells are as large as both the height and the width allow; what is left goes to the lines.
  fit() {
    const { root, columns, data } = this;
    const width = (this.width = root.clientWidth);
    const set = (name, value) => root.style.setProperty(name, `${value}px`);
    const counted = Math.min(columns.length, data.room + 2); // so that opening a block does not turn the diagram
    this.upright = !this.film.watched && width < Math.max(UPRIGHT_BELOW, NARROWEST_COLUMN * counted);
    root.classList.toggle("upright", this.upright);
    root.style.height = this.upright ? "" : `${data.height}px`;
    if (this.film.watched) return this.film.fit(width, set);
    const label = columns[0].names ? Math.min(width / 5, 8 + 6.4 * longestInputName(columns[0])) : 0;
    set("--label", label);
    const name = Math.min(
      Math.max(26, 16 + 6.6 * Math.max(...data.names.map(({ length }) => length))),
      this.upright ? 110 : width / 8,
    );
    set("--name", name);
    root.classList.toggle("named", name > 36);
    if (this.upright) return set("--cell", Math.floor(width / 8 - 7));
    const rows = (counted) => Math.max(1, ...columns.filter(counted).map(({ nodes }) => nodes.length));
    // Where there are only a few units, each is large enough to hold its number.
    const numbered = rows(() => true) <= FEW_UNITS && !data.plane && !columns.some(({ shape }) => isMap(shape));
    root.classList.toggle("numbered", numbered);
    const cells = columns.flatMap((column) => Object.values(partsOf(column))).reduce((a, b) => a + b);
    const extra = (column) =>
      4 +
      26 * !!column.folded.length +
      24 * isDotted(column) +
      24 * (numbered && !column.last) +
      (name - 12) * column.last +
      100 * (column.kind === "failed");
    const fixed = 28 + label + columns.map(extra).reduce((a, b) => a + b);
    const resize = (tallest) => {
      const cell = Math.floor(Math.max(22, Math.min(tallest, (width - fixed) / (cells + 0.95 * (columns.length - 1)))));
      set("--cell", cell);
      const spare = width - fixed - cell * cells - Math.max(0, NARROWEST_ANSWER - 2.7 * cell);
      const gap = Math.max(this.editor ? 44 : 30, Math.min(240, spare / (columns.length - 1)));
      set("--gap", gap);
      root.classList.toggle("tight", gap < 56);
      return cell;
    };
    resize(Math.min(58, data.height / 11));
    const tiles = rows((column) => isMap(column.shape) || column.pictured || column.plotted);
    const stacked = Math.min(8, Math.max(tiles, rows(() => true) / 2)); // two dots are as tall as a tile
    const cell = resize(Math.min(58, (this.board.querySelector(".body").clientHeight - 10) / stacked - 6));
    if (data.plane) this.film.fitPictures(cell);
  }

  draw(refit) {
    this.root.ariaLabel = this.data.label;
    setText(this.legend, this.data.legend || legend(this));
    this.columns.forEach((column, place) => paintColumn(column, this.sections[place], this));
    const names = `${this.data.names}`;
    if (refit || names !== this.names) {
      this.fit();
      Object.assign(this, { names, geometry: measure(this) });
    }
    if (this.data.plane) this.film.draw();
    if (!this.film.watched) drawLines(this);
    this.pointer.refresh();
    this.sheet.update();
    this.root.dataset.drawn = performance.now();
  }
}

export const mount = (root) => new Diagram(root);
