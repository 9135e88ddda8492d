// Elements and numbers as text. Strings become text nodes, so that a class name is never markup.

export function element(tag, className = "", ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children.flat().filter((child) => child || child === 0));
  return made;
}

export function button(className, text, onclick, label) {
  const made = Object.assign(element("button", className, text), { type: "button", onclick });
  if (label) made.ariaLabel = made.title = label;
  return made;
}

export function addStyles(root) {
  const sheets = ["diagram.css", "cards.css", "plane.css"].map((name) =>
    Object.assign(element("link"), { rel: "stylesheet", href: new URL(name, import.meta.url) }),
  );
  root.before(...sheets);
  return Promise.all(sheets.map((sheet) => new Promise((resolve) => (sheet.onload = sheet.onerror = resolve))));
}

// A pen for a cleared canvas of that size in CSS pixels.
export function penFor(canvas, cssWidth, cssHeight) {
  const ratio = Math.min(devicePixelRatio, 2);
  const [width, height] = [Math.round(cssWidth * ratio), Math.round(cssHeight * ratio)];
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const pen = canvas.getContext("2d");
  pen.setTransform(ratio, 0, 0, ratio, 0, 0);
  pen.clearRect(0, 0, width, height);
  pen.lineCap = pen.lineJoin = "round";
  return pen;
}

export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

// All numbers of one sum get the decimals that suit `scale`, the largest of them.
export function figure(value, scale = value) {
  if (value === null) return "overflow";
  const size = Math.abs(scale);
  const extreme = size >= 1e5 || (size < 1e-3 && size > 0);
  const decimals = size >= 100 ? 1 : size >= 1 || size === 0 ? 2 : size >= 0.1 ? 3 : size >= 0.01 ? 4 : 5;
  const text = extreme && value ? value.toExponential(1) : value.toFixed(decimals);
  return (+text === 0 ? "0" : text).replaceAll("-", "−");
}

export function signed(value, scale) {
  const text = figure(value, scale);
  return text.startsWith("−") || text === "0" ? text : `+${text}`;
}

export const percent = (share) => (share === null ? "–" : `${(100 * share).toFixed(1)}%`);
export const whole = (count) => count.toLocaleString("en");

// Puts a floating card beside `box`, or left of `avoided` if it fits there, or else under or over it.
export function placeBeside(card, box, avoided) {
  const { offsetWidth: width, offsetHeight: height } = card;
  const least = card.parentElement.getBoundingClientRect().left - 24;
  const sides = [avoided?.left - width - 10, box.right + 14, box.left - width - 14];
  let left = sides.find((x) => x >= Math.max(4, least) && x + width <= innerWidth - 4);
  let top = (box.top + box.bottom - height) / 2;
  if (left === undefined) {
    left = Math.max(4, Math.min((box.left + box.right - width) / 2, innerWidth - width - 4));
    top = box.bottom + 10 + height < innerHeight ? box.bottom + 10 : box.top - height - 10;
  }
  card.style.left = `${left}px`;
  card.style.top = `${Math.max(60, Math.min(top, innerHeight - height - 6))}px`;
}
