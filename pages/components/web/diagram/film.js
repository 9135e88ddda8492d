// For a network that reads points: each unit's picture of the plane, and the plane itself beside them.
// The engine sends a frame for each stored moment, and the moments between two are a blend of both.

import { between, unpacked } from "./arrays.js";
import { unitName } from "./columns.js";
import { element, percent, setText } from "./dom.js";
import { drawLines } from "./lines.js";
import { paintPlane } from "./paint.js";
import { Plane } from "./plane.js";
import { Player } from "./player.js";
import { Weights } from "./weights.js";

const STACKED_BELOW = 640; // pixels of width, under which the plane goes above the network
const LARGEST_PICTURE = 64;

export class Film {
  plane = new Plane();
  player = new Player(() => this.draw());
  scores = element("p", "scores");
  aside = Object.assign(element("aside", "", this.scores, this.plane.node), { hidden: true });

  constructor(diagram) {
    Object.assign(this, { diagram, weights: new Weights(diagram) });
  }

  update(data) {
    const { root, send } = this.diagram;
    this.watched = !!data.plane && !data.frame;
    this.aside.hidden = this.player.node.hidden = !this.watched;
    root.classList.toggle("watched", this.watched);
    if (data.plane?.digest !== this.shown?.digest)
      this.frames = data.plane?.frames.map((frame) => ({ ...unpacked(frame), columns: frame.columns.map(unpacked) }));
    this.shown = data.plane;
    if (this.watched) {
      this.player.update(this.frames, data, send);
      if (this.plane.size) this.drawBackdrop(this.plane.size);
    } else if (this.player.place) this.player.place.playing = false;
  }

  drawBackdrop(side) {
    this.plane.set(this.shown, side);
    this.player.drawCurves();
  }

  fit(width, set) {
    const { root, scroller, columns, data, editor } = this.diagram;
    const stacked = width < STACKED_BELOW;
    root.classList.toggle("stacked", stacked);
    if (stacked) root.style.height = "";
    const tallest = data.height - 78 - (this.player.node.hidden ? 0 : 46);
    this.drawBackdrop(Math.floor(stacked ? Math.min(width, 380) : Math.min(tallest, 0.44 * width)));
    const room = scroller.clientWidth - 84;
    const cell = Math.max(18, Math.min(LARGEST_PICTURE, room / (2.4 * columns.length)));
    const gap = Math.max(editor ? 44 : 30, Math.min(280, (room - cell * columns.length) / (columns.length - 1)));
    Object.entries({ "--label": 30, "--cell": cell, "--gap": gap }).forEach((pair) => set(...pair));
    root.classList.toggle("tight", gap < 56);
    this.fitPictures(cell);
  }

  fitPictures(cell) {
    const { board, columns, sections } = this.diagram;
    const height = board.querySelector(".body").clientHeight - 10;
    columns.forEach(({ units }, place) =>
      sections[place].style.setProperty("--plot", `${Math.floor(Math.min(cell, height / units.length - 3))}px`),
    );
  }

  draw() {
    const { columns, frame, geometry } = this.diagram;
    if (!geometry) return;
    const position = this.watched ? this.player.position : 0;
    const [from, to] = [this.frames[Math.floor(position)], this.frames[Math.ceil(position)]];
    const blend = (a, b) => between(a, b, position % 1);
    this.now = from.columns.map((own, place) =>
      Object.fromEntries(Object.keys(own).map((name) => [name, blend(own[name], to.columns[place][name])])),
    );
    for (const { nodes, place } of columns) {
      nodes.forEach((node, slot) => {
        const plot = node.querySelector(".plot");
        if (!plot) return;
        paintPlane(plot.firstChild, this.now[place].pictures.plane(slot), 0.9);
        frame?.point.forEach((at, axis) => plot.style.setProperty(`--${"xy"[axis]}`, at / this.shown.reach));
      });
    }
    if (!this.watched) return;
    this.nearest = this.frames[Math.round(position)];
    this.player.show(this.nearest);
    const { pointed, held } = this.weights;
    if (pointed && !held && pointed.from === undefined && !columns[pointed.place].last) {
      const column = columns[pointed.place];
      this.plane.drawUnit(this.now[pointed.place].pictures.plane(pointed.slot));
      setText(this.scores, `What ${column.names ? "the input " : ""}${unitName(column, column.units[pointed.slot]).toLowerCase()} puts out`);
    } else {
      this.plane.drawBoundary(blend(from.boundary, to.boundary));
      const parts = Object.entries(this.nearest.scores).map(([part, [, share]]) => `${percent(share)} of ${part}`);
      setText(this.scores, `Right on ${parts.join(", ")}`);
    }
    drawLines(this.diagram);
    this.weights.describe();
  }
}
