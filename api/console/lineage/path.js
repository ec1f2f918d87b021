/** Which tools and connections carry a column's value. The API lists only the tools that change it. */

/**
 * The tools that the column's origins reach.
 * @param {Connection[]} connections
 * @param {FieldLineage} field
 */
function downstream(connections, field) {
  const outgoing = Map.groupBy(connections, (connection) => connection.from);
  const reached = new Set([...field.origins, ...field.steps].map(({ tool }) => tool));
  for (const tool of reached) for (const { to } of outgoing.get(tool) ?? []) reached.add(to);
  return reached;
}

/**
 * Alteryx matches names in any letter case.
 * @param {string[]} fields
 * @param {string} name
 */
function placeOf(fields, name) {
  const exact = fields.indexOf(name);
  return exact >= 0 ? exact : fields.findIndex((other) => other.toLowerCase() === name.toLowerCase());
}

/**
 * Walks back from the output, under the names that the column has on the way. Where a tool has several inputs,
 * its port's `via` says which one to take. Without that, it takes all that have the name and lead to an origin.
 * @param {Lineage} lineage
 * @param {FieldLineage} field
 */
export function pathOf(lineage, field) {
  const ports = new Map(lineage.tools.map((tool) => [tool.id, tool.outputs]));
  const incoming = Map.groupBy(lineage.connections, (connection) => connection.to);
  const stepsAt = Map.groupBy(field.steps, (step) => step.tool);
  const candidates = downstream(lineage.connections, field);
  /** @type {Map<string, Set<string>>} The column's names as it leaves each tool. */
  const names = new Map();
  /** @type {Set<Connection>} */
  const connections = new Set();
  const visited = new Set();
  /** @type {(ToolField & {port?: string})[]} */
  const pending = [...field.origins, ...field.steps, field];

  for (let at = pending.pop(); at; at = pending.pop()) {
    const { tool, field: name, port: portName } = at;
    // Origins and steps come last, and have no port. They matter only if the walk has missed them.
    const key = JSON.stringify([tool, name, portName]);
    if (portName === undefined ? names.get(tool)?.has(name) : visited.has(key)) continue;
    visited.add(key);
    names.set(tool, (names.get(tool) ?? new Set()).add(name));

    const own = ports.get(tool)?.[portName ?? ""];
    const via = own?.via?.[placeOf(own.fields, name)] ?? null;
    const inputs = (incoming.get(tool) ?? []).filter((_, index) => via === null || via === index);
    const steps = stepsAt.get(tool)?.filter((step) => step.field === name) ?? [];
    for (const earlier of steps.length ? steps.flatMap((step) => step.from) : [name])
      for (const connection of inputs) {
        const port = ports.get(connection.from)?.[connection.from_port];
        const found = port?.fields[placeOf(port.fields, earlier)];
        if (!candidates.has(connection.from) || (found === undefined && port?.complete)) continue;
        connections.add(connection);
        pending.push({ tool: connection.from, field: found ?? earlier, port: connection.from_port });
      }
  }
  return { names, connections, deciders: new Set(field.influences.map(({ tool }) => tool)) };
}
