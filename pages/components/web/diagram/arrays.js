// The arrays of engine/explain/diagram/packing.py.

const LEVELS = 32767;

export function bytes(text) {
  return Uint8Array.fromBase64?.(text) ?? Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
}

class Packed {
  constructor({ shape, limit, data, step = 1 }) {
    Object.assign(this, { shape, limit, step, text: data });
  }

  get levels() {
    return (this.decoded ??= new Int16Array(bytes(this.text).buffer));
  }

  at(...indices) {
    const offset = this.shape.reduce((sum, length, axis) => sum * length + (indices[axis] ?? 0), 0);
    return (this.levels[offset] * this.limit) / LEVELS;
  }

  // The last two axes at these leading indices, as shares of the limit.
  plane(...indices) {
    const [height, width] = this.shape.slice(-2);
    const start = indices.reduce((sum, index, axis) => sum * this.shape[axis] + index, 0) * height * width;
    const levels = this.levels;
    const inside = (row, column) => row >= 0 && row < height && column >= 0 && column < width;
    const share = (row, column) => (inside(row, column) ? levels[start + row * width + column] / LEVELS : 0);
    return { height, width, share };
  }
}

// The array that lies the share `t` of the way from one to another.
export function between(from, to, t) {
  if (!t) return from;
  const limit = Math.max(from.limit, to.limit);
  const [a, b] = [((1 - t) * from.limit) / (limit || 1), (t * to.limit) / (limit || 1)];
  const later = to.levels;
  const decoded = from.levels.map((level, at) => a * level + b * later[at]);
  return Object.assign(new Packed({ shape: from.shape, limit }), { decoded });
}

// A copy of `parts` in which each packed array can be read.
export function unpacked(parts) {
  return Object.fromEntries(
    Object.entries(parts).map(([name, part]) => [name, part?.limit >= 0 ? new Packed(part) : part]),
  );
}

export function peak({ height, width, share }) {
  let best = [0, 0];
  for (let row = 0; row < height; row++) {
    for (let column = 0; column < width; column++) {
      if (Math.abs(share(row, column)) > Math.abs(share(...best))) best = [row, column];
    }
  }
  return best;
}

export function cut(plane, top, left, height, width) {
  return { height, width, share: (row, column) => plane.share(top + row, left + column) };
}

// The same plane, with its own largest value at full colour.
export function stretched(plane) {
  const largest = Math.abs(plane.share(...peak(plane))) || 1;
  return { ...plane, share: (row, column) => plane.share(row, column) / largest };
}
