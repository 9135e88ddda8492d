// All the units of one layer, on a sheet over the diagram.

import { unpacked } from "./arrays.js";
import { unitName } from "./columns.js";
import { button, element, figure, setText, whole } from "./dom.js";
import { paintTiles } from "./paint.js";

export class Sheet {
  title = element("strong");
  caption = element("p", "note");
  canvas = element("canvas");

  constructor(diagram) {
    this.diagram = diagram;
    this.closer = button("plain", "Close", () => diagram.send({ action: "open", stage: null }));
    this.number = Object.assign(element("input"), {
      type: "number",
      min: 1,
      placeholder: "Number",
      ariaLabel: "Bring this unit into the diagram",
    });
    this.number.onchange = () =>
      this.number.reportValidity() && this.number.value && this.choose(this.number.value - 1);
    this.room = element("div", "room", this.canvas);
    this.node = element(
      "div",
      "sheet",
      element("header", "", this.title, this.number, this.closer),
      this.room,
      this.caption,
    );
    Object.assign(this.node, { role: "dialog", ariaLabel: "All units of a layer", hidden: true });
    this.canvas.onpointermove = (event) => this.describe(this.under(event));
    this.canvas.onclick = (event) => this.choose(this.under(event));
  }

  under({ offsetX, offsetY }) {
    const [row, column] = [offsetY / this.canvas.clientHeight, offsetX / this.canvas.clientWidth];
    return Math.min(
      Math.floor(row * this.rows) * this.across + Math.floor(column * this.across),
      this.values.shape[0] - 1,
    );
  }

  describe(unit) {
    const value = this.values.shape.length === 1 ? `: ${figure(this.values.at(unit))}` : "";
    setText(this.caption, `${unitName(this.column, unit)}${value}. Click to bring it into the diagram.`);
  }

  choose(unit) {
    this.diagram.send({ action: "unit", stage: this.column.stage, unit });
  }

  update() {
    const { frame, columns } = this.diagram;
    const wasHidden = this.node.hidden;
    this.column = columns.find(({ stage }) => stage === frame?.opened?.stage);
    this.node.hidden = !this.column;
    if (!this.column) return;
    const { values } = unpacked(frame.opened);
    const [count, height = 1, width = 1] = values.shape;
    const maps = values.shape.length === 3;
    setText(
      this.title,
      `${this.column.title}: ${count < this.column.count ? "the first" : "all"} ${whole(count)} ${maps ? "maps" : "units"}`,
    );
    this.number.max = count;
    if (wasHidden) {
      setText(this.caption, "Click one to bring it into the diagram.");
      this.closer.focus({ preventScroll: true });
    }
    const { clientWidth, clientHeight } = this.room;
    const across = Math.min(count, Math.ceil(Math.sqrt((count * height * clientWidth) / (width * clientHeight))));
    Object.assign(this, { values, across, rows: Math.ceil(count / across) });
    const grown = maps ? 1 : Math.max(1, Math.min(12, Math.floor(clientWidth / across / 2)));
    const plane = (unit) => (maps ? values.plane(unit) : { share: () => values.at(unit) / (values.limit || 1) });
    paintTiles(this.canvas, { count, across, height: height * grown, width: width * grown, plane });
    const zoom = Math.min(clientWidth / this.canvas.width, clientHeight / this.canvas.height);
    this.canvas.style.width = `${this.canvas.width * zoom}px`;
  }
}
