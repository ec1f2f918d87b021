/** The part of a hierarchy that has been fetched, and which of it is open. */

const FIRST_PAGE = 200;
const LARGEST_PAGE = 5000;
/** How many ancestors of a found node have their children fetched before it is shown. */
const NEAR_ANCESTORS = 8;

/** A node in one place: a node with several parents has an entry under each. */
export class Entry {
  /** @type {Entry[]} Fetched so far, in sibling order. */
  children = [];
  /** @type {Entry[]} Children that a search found beyond those. They stand first until their page arrives. */
  pinned = [];
  /** @type {string | null | undefined} Undefined before the first page, and null after the last. */
  cursor = undefined;
  /** @type {Promise<void> | null} */
  fetching = null;
  /** @type {Row | null} Null while it is known only from a trail. */
  row = null;
  /** Its place among its siblings, from 1; 0 while it is pinned. */
  position = 0;
  childCount = 1;
  isOpen = false;

  /**
   * @param {Entry | null} parent
   * @param {Crumb} crumb
   */
  constructor(parent, { node_id, label }) {
    this.parent = parent;
    this.id = node_id;
    this.label = String(label ?? node_id);
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : -1;
  }

  /** @param {Row} row */
  describe(row) {
    this.row = row;
    this.childCount = row.child_count;
  }

  /** From the top down to this entry. */
  get trail() {
    const trail = [];
    for (let entry = /** @type {Entry} */ (this); entry.parent; entry = entry.parent) trail.push(entry);
    return trail.reverse();
  }
}

/** The line that stands for the children of `parent` that are still to be fetched. */
export class Remainder {
  /** @param {Entry} parent */
  constructor(parent) {
    this.parent = parent;
    this.depth = parent.depth + 1;
  }
}

export class TreeModel {
  /** The parent of the tops, which is never shown. */
  root = new Entry(null, { node_id: "", label: null });

  /** @param {(query: Query) => Promise<RowPage>} findNodes */
  constructor(findNodes) {
    this.findNodes = findNodes;
  }

  /**
   * Fetches the next page of an entry's children. Pages grow, so that a long list takes few of them.
   * @param {Entry} parent
   */
  fetchMore(parent) {
    if (parent.cursor === null) return Promise.resolve();
    const limit = Math.min(Math.max(FIRST_PAGE, parent.children.length), LARGEST_PAGE);
    const which = parent === this.root ? { roots: true } : { parent: parent.id };
    parent.fetching ??= this.findNodes({ ...which, limit, cursor: parent.cursor })
      .then((page) => {
        for (const row of page.rows) {
          const pin = parent.pinned.findIndex((entry) => entry.id === row.node_id);
          const child =
            pin < 0 ? new Entry(parent, /** @type {Crumb} */ (row)) : parent.pinned.splice(pin, 1)[0];
          child.describe(row);
          child.position = parent.children.push(child);
        }
        parent.childCount = page.total ?? parent.children.length;
        parent.cursor = page.next_cursor;
      })
      .finally(() => (parent.fetching = null));
    return parent.fetching;
  }

  /**
   * Opens the way down to a node, in a few requests however deep it is and however many siblings it has.
   * @param {string} id
   */
  async reveal(id) {
    const { trail, ...row } = (await this.findNodes({ id, trail: true })).rows[0];
    let entry = this.root;
    for (const [index, crumb] of /** @type {Crumb[]} */ (trail).entries()) {
      if (entry.cursor === undefined && trail.length - index <= NEAR_ANCESTORS) await this.fetchMore(entry);
      const isWanted = (/** @type {Entry} */ child) => child.id === crumb.node_id;
      let child = entry.children.find(isWanted) ?? entry.pinned.find(isWanted);
      if (!child) entry.pinned.push((child = new Entry(entry, crumb)));
      entry.isOpen = true;
      entry = child;
    }
    if (!entry.row) entry.describe(row);
    return entry;
  }

  /**
   * Opens whole levels from the top, for as long as they fit.
   * @param {number} room In lines.
   */
  async openTop(room) {
    await this.fetchMore(this.root);
    let level = this.root.children;
    room -= level.length;
    while (level.length) {
      const parents = level.filter((entry) => entry.childCount);
      room -= parents.reduce((sum, entry) => sum + entry.childCount, 0);
      const isLoneTop = this.root.childCount === 1 && level === this.root.children;
      if (room < 0 && !isLoneTop) return;
      await Promise.all(parents.map((entry) => this.fetchMore(entry)));
      for (const entry of parents) entry.isOpen = true;
      level = parents.flatMap((entry) => entry.children);
    }
  }

  /** What is open, from top to bottom. It uses no recursion, since depth has no limit. */
  lines() {
    const lines = [];
    /** @type {(Entry | Remainder)[]} */
    const pending = [this.root];
    for (let line = pending.pop(); line; line = pending.pop()) {
      if (line !== this.root) lines.push(line);
      if (line instanceof Remainder || !(line.isOpen || line === this.root)) continue;
      if (line.cursor !== null) pending.push(new Remainder(line));
      for (const list of [line.children, line.pinned])
        for (let index = list.length; index-- > 0;) pending.push(list[index]);
    }
    return lines;
  }
}
