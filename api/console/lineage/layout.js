/**
 * Places tools in columns, from left to right. A connection that skips columns gets a thin slot in each of them,
 * so that it passes between boxes and not through them. Sweeps then move each slot towards its neighbours.
 */

export const BOX = { width: 164, height: 50 };
const COLUMN_PITCH = BOX.width + 52;
const MARGIN = 20;
const SWEEPS = 9;
/** Past this many slots, connections go straight. */
const MOST_SLOTS = 20_000;

/** @typedef {{column: number, y: number, room: number, before: Slot[], after: Slot[]}} Slot */

/**
 * Each tool's column: right of all that feed it, and then as near as it can be to those that it feeds.
 * @param {Tool[]} tools In the order in which they run.
 * @param {Connection[]} forward
 */
function chooseColumns(tools, forward) {
  const feeders = Map.groupBy(forward, (connection) => connection.to);
  const fed = Map.groupBy(forward, (connection) => connection.from);
  /** @type {Map<string, number>} */
  const columns = new Map();
  const columnOf = (/** @type {string} */ id) => columns.get(id) ?? 0;
  for (const { id } of tools)
    columns.set(
      id,
      (feeders.get(id) ?? []).reduce((most, { from }) => Math.max(most, columnOf(from) + 1), 0),
    );
  for (const { id } of tools.toReversed()) {
    const outgoing = fed.get(id) ?? [];
    if (outgoing.length >= Math.max(1, feeders.get(id)?.length ?? 0))
      columns.set(
        id,
        outgoing.reduce((least, { to }) => Math.min(least, columnOf(to) - 1), Infinity),
      );
  }
  return columnOf;
}

/**
 * Puts a column's slots as near to their wishes (`y`) as they can be without overlapping: slots that collide
 * join in a block, which sits at the mean of their wishes.
 * @param {Slot[]} column
 */
function spread(column) {
  column.sort((a, b) => a.y - b.y);
  /** @type {{slots: Slot[], top: number, room: number}[]} */
  const blocks = [];
  for (const slot of column) {
    let block = { slots: [slot], top: slot.y - slot.room / 2, room: slot.room };
    for (let above = blocks.at(-1); above && above.top + above.room > block.top; above = blocks.at(-1)) {
      blocks.pop();
      const share = block.slots.length / (above.slots.length + block.slots.length);
      above.top += share * (block.top - above.room - above.top);
      above.room += block.room;
      for (const joining of block.slots) above.slots.push(joining);
      block = above;
    }
    blocks.push(block);
  }
  for (const block of blocks)
    for (const slot of block.slots) {
      slot.y = block.top + slot.room / 2;
      block.top += slot.room;
    }
}

/** @param {Slot[][]} columns */
function settle(columns) {
  for (let sweep = 0; sweep < SWEEPS; sweep++)
    for (const column of sweep % 2 ? columns.toReversed() : columns) {
      for (const slot of column) {
        const neighbours = sweep % 2 ? slot.after : slot.before;
        if (neighbours.length) slot.y = neighbours.reduce((sum, { y }) => sum + y, 0) / neighbours.length;
      }
      spread(column);
    }
}

/**
 * @param {Tool[]} tools In the order in which they run.
 * @param {Connection[]} connections
 */
export function layOut(tools, connections) {
  const order = new Map(tools.map(({ id }, index) => [id, index]));
  const isForward = (/** @type {Connection} */ { from, to }) =>
    Number(order.get(from)) < Number(order.get(to));
  const columnOf = chooseColumns(tools, connections.filter(isForward));
  /** @type {Slot[]} */
  const slots = [];
  /** @type {(column: number, room: number) => Slot} */
  const addSlot = (column, room) => slots[slots.push({ column, y: 0, room, before: [], after: [] }) - 1];
  const boxes = new Map(tools.map(({ id }) => [id, addSlot(columnOf(id), BOX.height + 22)]));
  const slotOf = (/** @type {string} */ id) => /** @type {Slot} */ (boxes.get(id));

  const routes = connections.map((connection) => {
    const [from, to] = [slotOf(connection.from), slotOf(connection.to)];
    if (!isForward(connection)) return [from, to];
    const route = [from];
    for (let column = from.column + 1; column < to.column && slots.length < MOST_SLOTS; column++)
      route.push(addSlot(column, 12));
    route.push(to);
    for (let index = 1; index < route.length; index++) {
      route[index].before.push(route[index - 1]);
      route[index - 1].after.push(route[index]);
    }
    return route;
  });
  settle(
    [...Map.groupBy(slots, (slot) => slot.column)].sort(([a], [b]) => a - b).map(([, column]) => column),
  );

  const top = slots.reduce((least, { y }) => Math.min(least, y), Infinity) - BOX.height / 2 - MARGIN;
  const place = (/** @type {Slot} */ { column, y }) => ({
    x: MARGIN + column * COLUMN_PITCH,
    y: Math.round(y - top),
  });
  const places = slots.map(place);
  return {
    width: places.reduce((most, { x }) => Math.max(most, x), 0) + BOX.width + MARGIN,
    height: places.reduce((most, { y }) => Math.max(most, y), 0) + BOX.height / 2 + MARGIN,
    /** The middle of each tool's left side. */
    boxes: tools.map(({ id }) => place(slotOf(id))),
    /** The same for the slots that each connection passes, its two tools included. */
    routes: routes.map((route) => route.map(place)),
  };
}
