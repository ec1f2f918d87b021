/** Tools and their connections as a diagram that can be zoomed, dragged and lit. */
import { h, svg } from "../common/dom.js";
import { clip } from "../common/format.js";
import { BOX, layOut } from "./layout.js";

const ARROW = "m-7-5l6 5l-6 5";
const ZOOM_STEP = 1.3;
const SMALLEST_LEGIBLE = 0.8;

/**
 * A job's step or output goes by its name. An Alteryx tool's name is a remark, often long or repeated.
 * @param {Tool} tool
 */
export function toolLabels({ id, kind, name, action }) {
  return name === id || id === `output:${name}`
    ? { title: String(name), remark: kind }
    : { title: `${kind} ${id}`, remark: name || action };
}

/**
 * A connection that leads back goes over the top of the diagram.
 * @param {{x: number, y: number}[]} route
 */
function detour([from, to]) {
  const up = `M${from.x + BOX.width} ${from.y}h8q6 0 6-6V12q0-6-6-6`;
  return `${up}H${to.x - 10}q-6 0-6 6V${to.y - 6}q0 6 6 6H${to.x}${ARROW}`;
}

/** @param {{x: number, y: number}[]} route */
function curve(route) {
  return route
    .map(({ x, y }, index) => {
      if (!index) return `M${x + BOX.width} ${y}`;
      const last = route[index - 1];
      const middle = (last.x + BOX.width + x) / 2;
      return `C${middle} ${last.y} ${middle - 6} ${y} ${x} ${y}${index < route.length - 1 ? `h${BOX.width}` : ARROW}`;
    })
    .join("");
}

/**
 * @param {Tool} tool
 * @param {{x: number, y: number}} place
 */
function box(tool, { x, y }) {
  const { title, remark } = toolLabels(tool);
  const caption = svg("text", { class: "caption", x: 12, y: 38 });
  const element = svg(
    "g",
    { class: tool.understood ? "tool" : "tool unknown", transform: `translate(${x} ${y - BOX.height / 2})` },
    svg("title", {}, `${title}: ${tool.action}`),
    svg("rect", { ...BOX, rx: 8 }),
    svg("text", { x: 12, y: 21 }, clip(title, 20)),
    caption,
  );
  const setCaption = (text = remark) => (caption.textContent = clip(text, 24));
  setCaption();
  return { tool, element, setCaption };
}

/**
 * @param {Lineage} lineage
 * @param {(tool: Tool) => void} onTool
 */
export function lineageDiagram({ tools, connections }, onTool) {
  const { width, height, ...places } = layOut(tools, connections);
  const boxes = tools.map((tool, index) => box(tool, places.boxes[index]));
  const wires = connections.map(({ from_port, to_port }, index) => {
    const route = places.routes[index];
    const shape =
      route[1].x > route[0].x ? { class: "wire", d: curve(route) } : { class: "wire back", d: detour(route) };
    return svg("path", shape, svg("title", {}, `${from_port} → ${to_port}`));
  });
  const wireLayer = svg("g", {}, wires);
  const picture = svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "The tools and their connections" },
    wireLayer,
    boxes.map(({ element }) => element),
  );
  const pane = h(
    "div",
    {
      class: "diagram",
      tabindex: 0,
      role: "region",
      "aria-label": "Diagram",
      style: { "--height": `${height}px` },
      onpointermove: drag,
    },
    picture,
  );
  for (const { tool, element } of boxes) element.addEventListener("click", () => onTool(tool));
  let zoom = 1;

  /** @param {PointerEvent} event */
  function drag(event) {
    if (event.pointerType === "mouse" && event.buttons === 1)
      pane.scrollBy(-event.movementX, -event.movementY);
  }

  /**
   * Keeps the middle of the view where it is.
   * @param {number} wanted
   */
  function zoomTo(wanted) {
    const next = Math.min(Math.max(wanted, Math.min(fitting(), 0.2)), 2);
    const [x, y] = [pane.scrollLeft + pane.clientWidth / 2, pane.scrollTop + pane.clientHeight / 2];
    picture.setAttribute("width", String(Math.floor(width * next)));
    picture.setAttribute("height", String(Math.floor(height * next)));
    pane.scrollTo((x * next) / zoom - pane.clientWidth / 2, (y * next) / zoom - pane.clientHeight / 2);
    zoom = next;
  }

  function fitting() {
    return Math.min(pane.clientWidth / width, pane.clientHeight / height, 1);
  }

  /** @param {string} id Of a tool. */
  function scrollToTool(id) {
    const { x, y } = places.boxes[tools.findIndex((tool) => tool.id === id)];
    const [left, middle] = [x * zoom - pane.scrollLeft, y * zoom - pane.scrollTop];
    const isInView =
      left > 0 && left + BOX.width * zoom < pane.clientWidth && middle > 0 && middle < pane.clientHeight;
    if (!isInView)
      pane.scrollTo((x + BOX.width / 2) * zoom - pane.clientWidth / 2, y * zoom - pane.clientHeight / 2);
  }

  /** @param {ReturnType<typeof import("./path.js").pathOf> | null} path */
  function light(path) {
    picture.classList.toggle("tracing", path !== null);
    for (const { tool, element, setCaption } of boxes) {
      const names = path?.names.get(tool.id);
      element.classList.toggle("lit", names !== undefined);
      element.classList.toggle("deciding", !names && path?.deciders.has(tool.id) === true);
      setCaption(names && [...names].join(", "));
    }
    // Appending a wire again lays it over the others.
    for (const [index, wire] of wires.entries())
      if (wire.classList.toggle("lit", path?.connections.has(connections[index]) === true))
        wireLayer.append(wire);
  }

  const firstSight = new ResizeObserver(() => {
    if (!pane.clientWidth) return;
    firstSight.disconnect();
    zoomTo(Math.max(fitting(), SMALLEST_LEGIBLE));
    pane.scrollTo(0, 0);
    scrollToTool(tools[0].id);
  });
  firstSight.observe(pane);
  const controls = [
    h("button", { class: "small", "aria-label": "Zoom out", onclick: () => zoomTo(zoom / ZOOM_STEP) }, "−"),
    h("button", { class: "small", "aria-label": "Zoom in", onclick: () => zoomTo(zoom * ZOOM_STEP) }, "+"),
    h("button", { class: "small", onclick: () => zoomTo(fitting()) }, "Fit"),
  ];
  return { pane, controls, light, scrollToTool };
}
