// A network's weights as lines that can be pointed at and dragged. Dragging a unit changes its bias.
// A spot is a column's place and a unit's slot in it, and for a line the slot that it comes `from`.

import { unitName } from "./columns.js";
import { button, element, placeBeside, setText } from "./dom.js";
import { curve } from "./lines.js";
import { colour } from "./paint.js";

const PIXELS_A_UNIT = 50;
const FULL_WEIGHT = 3; // lines are thickest from here on
const MOST_NUMBERED = 8;
const LARGEST = 1000;
const ANSWER_WITHIN = 400; // milliseconds, after which a drag no longer waits for the server

const text = (value) => (+value.toFixed(2)).toFixed(2).replace("-", "−");
const same = (a, b) => a?.place === b?.place && a?.slot === b?.slot && a?.from === b?.from;

// The point at the share t of `curve`.
function along([x0, y0], [x1, y1], t) {
  return [x0 + (x1 - x0) * (1.5 * t * (1 - t) + t ** 3), y0 + (y1 - y0) * t * t * (3 - 2 * t)];
}

export class Weights {
  tip = Object.assign(element("div", "card tip"), { role: "tooltip", hidden: true });
  form = Object.assign(element("div", "card editor"), { role: "dialog", ariaLabel: "A unit's weights", hidden: true });
  cards = [this.tip, this.form];

  constructor(diagram) {
    this.diagram = diagram;
    const listen = (name, act) =>
      diagram.board.addEventListener(name, (event) => diagram.film.watched && act(event), { passive: false });
    listen("pointermove", (event) => (this.held ? this.drag(event) : this.point(this.under(event), event)));
    listen("pointerdown", (event) => this.grab(event));
    listen("pointerup", (event) => this.release(event));
    listen("pointercancel", () => (this.held = null));
    listen("pointerleave", () => this.held || this.point(null));
    listen("touchmove", (event) => this.held && event.preventDefault());
    listen("focusin", ({ target }) => target.matches(".unit:focus-visible") && this.point(target.spot));
    listen("keydown", ({ key, target }) => key === "Enter" && target.spot && this.open(target.spot));
  }

  ends({ place, slot, from }) {
    const { anchors } = this.diagram.geometry;
    return [anchors[place - 1].units[from].exit, anchors[place].units[slot].entry];
  }

  linesInto(place) {
    const [sources, units] = this.diagram.film.now[place]?.weights?.shape ?? [0, 0];
    return Array.from({ length: sources * units }, (_, n) => ({ place, slot: n % units, from: Math.floor(n / units) }));
  }

  value(spot) {
    if (this.held && same(spot, this.held.spot)) return this.held.value;
    const { weights, biases } = this.diagram.film.now[spot.place] ?? {};
    return spot.from === undefined ? biases?.at(spot.slot) : weights?.at(spot.from, spot.slot);
  }

  under({ target, clientX, clientY, pointerType }) {
    if (target.closest("header, footer, button")) return null;
    const unit = target.closest(".unit");
    if (unit) return unit.spot;
    const box = this.diagram.board.getBoundingClientRect();
    const [x, y] = [clientX - box.left, clientY - box.top];
    const place = this.diagram.geometry.anchors.findIndex(({ body }) => body.entry[0] > x);
    let [found, nearest] = [null, pointerType === "touch" ? 22 : 11];
    for (const spot of this.linesInto(place)) {
      const ends = this.ends(spot);
      for (let t = 0; t <= 1; t += 1 / 60) {
        const [a, b] = along(...ends, t);
        if (Math.hypot(a - x, b - y) < nearest) [found, nearest] = [spot, Math.hypot(a - x, b - y)];
      }
    }
    return found;
  }

  movable(spot) {
    return this.diagram.data.draggable && !!spot && this.value(spot) !== undefined;
  }

  point(spot, event) {
    const before = this.pointed;
    Object.assign(this, { pointed: spot, cursor: event });
    this.diagram.board.style.cursor = this.movable(spot) ? "ns-resize" : "";
    if (same(before, spot)) this.describe();
    else this.diagram.film.draw();
  }

  grab(event) {
    const spot = this.under(event);
    this.form.hidden = true;
    this.point(spot, event);
    if (!this.movable(spot) || event.button) return;
    this.diagram.film.player.hold();
    const value = this.value(spot);
    this.held = { spot, value, start: value, y: event.clientY };
    this.diagram.board.setPointerCapture(event.pointerId);
  }

  drag(event) {
    const { held } = this;
    this.cursor = event;
    if (!(held.moved ||= Math.abs(held.y - event.clientY) > 3)) return;
    this.set(held.spot, (held.value = held.start + (held.y - event.clientY) / PIXELS_A_UNIT));
    this.diagram.film.draw();
  }

  release() {
    const { held } = this;
    this.held = null;
    if (held && !held.moved) this.open(held.spot);
  }

  // One change is on its way at a time, and only the newest waits behind it.
  set({ place, slot, from }, value) {
    const { columns, film } = this.diagram;
    this.waiting = {
      action: "weight",
      stage: columns[place].stage,
      unit: columns[place].units[slot],
      source: columns[place - 1].units[from] ?? null,
      value: Math.max(-LARGEST, Math.min(LARGEST, +value.toFixed(2))),
      epoch: film.nearest.epoch,
    };
    if (!this.timer) this.answered();
  }

  answered() {
    clearTimeout(this.timer);
    this.timer = this.waiting && setTimeout(() => this.answered(), ANSWER_WITHIN);
    if (this.waiting) this.diagram.send(this.waiting);
    this.waiting = null;
  }

  name({ place, slot }) {
    const column = this.diagram.columns[place];
    return column.last ? `Class ${this.diagram.data.names[slot]}` : unitName(column, column.units[slot]);
  }

  title({ place, from }) {
    return from === undefined ? "Bias" : `Weight from ${this.name({ place: place - 1, slot: from }).toLowerCase()}`;
  }

  // A unit's weights and bias as numbers to type, for exact values and for the keyboard.
  open(spot) {
    if (!this.movable(spot)) return;
    const { place, slot } = spot;
    this.diagram.film.player.hold();
    const spots = [...this.linesInto(place).filter((line) => line.slot === slot), { place, slot }];
    const fields = spots.map((each) => {
      const input = Object.assign(element("input"), { type: "number", step: 0.1, value: +this.value(each).toFixed(2) });
      input.oninput = () => Number.isFinite(input.valueAsNumber) && this.set(each, input.valueAsNumber);
      return element("label", "", element("span", "", this.title(each)), input);
    });
    const node = this.diagram.columns[place].nodes[slot];
    const closer = button("plain", "✕", () => (this.close(), node.focus()), "Close");
    const header = element("header", "", element("strong", "", this.name(spot)), closer);
    this.form.replaceChildren(header, element("div", "fields", fields));
    this.form.hidden = false;
    const box = node.getBoundingClientRect();
    placeBeside(this.form, box, box);
    fields[spots.findIndex((each) => same(each, spot))].lastChild.select();
    this.point(null);
  }

  close() {
    this.form.hidden = true;
  }

  describe() {
    const { pointed, cursor, tip } = this;
    const value = pointed && cursor && this.form.hidden ? this.value(pointed) : undefined;
    tip.hidden = value === undefined;
    if (tip.hidden) return;
    setText(tip, `${this.title(pointed)}: ${text(value)}`);
    tip.style.cssText = `left:${cursor.clientX - tip.offsetWidth / 2}px;top:${cursor.clientY - 46}px`;
  }

  draw(pen, { place, nodes, last }) {
    const { pointed } = this;
    const lines = this.linesInto(place).map((spot) => ({ spot, value: this.value(spot), ends: this.ends(spot) }));
    const lit = ({ spot }) =>
      pointed.from === undefined
        ? (pointed.place === place && pointed.slot === spot.slot) || (pointed.place === place - 1 && pointed.slot === spot.from)
        : same(pointed, spot);
    const crowded = lines.length > 40;
    for (const line of lines.sort((a, b) => Math.abs(a.value) - Math.abs(b.value))) {
      const share = Math.min(1, Math.abs(line.value) / FULL_WEIGHT);
      const alpha = pointed && lit(line) ? 1 : (crowded ? 0.08 + 0.8 * share : 0.3 + 0.65 * share) * (pointed ? 0.35 : 1);
      Object.assign(pen, { strokeStyle: colour(line.value, alpha), lineWidth: 0.9 + (crowded ? 2.6 : 5) * share });
      curve(pen, (x, y) => [x, y], ...line.ends);
    }
    const { plane } = this.diagram.film;
    Object.assign(pen, { font: `600 11.5px ${plane.font}`, textAlign: "center", textBaseline: "middle", lineWidth: 4 });
    Object.assign(pen, { strokeStyle: plane.paper, fillStyle: plane.ink });
    const write = (words, at) => (pen.strokeText(words, ...at), pen.fillText(words, ...at));
    const numbered = lines.length <= MOST_NUMBERED ? lines : pointed && pointed.from === undefined ? lines.filter(lit) : [];
    // Numbers stand where the lines are furthest apart.
    const fanOut = numbered === lines ? nodes.length ** 2 > lines.length : pointed?.place !== place;
    for (const { value, ends } of numbered) write(text(value), along(...ends, fanOut ? 0.72 : 0.28));
    if (nodes.length > (last ? 3 : 4)) return;
    this.diagram.geometry.anchors[place].units.forEach(({ entry, exit, side }, slot) =>
      write(`bias ${text(this.value({ place, slot }))}`, [(entry[0] + exit[0]) / 2, side - 8]),
    );
  }
}
