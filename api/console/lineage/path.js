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
 * Walks back from the output, under the names that the column has on the way.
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
  /** @type {ToolField[]} */
  const pending = [...field.origins, ...field.steps, field];

  for (let at = pending.pop(); at; at = pending.pop()) {
    const { tool, field: name } = at;
    const known = names.get(tool) ?? new Set();
    if (known.has(name)) continue;
    names.set(tool, known.add(name));
    const steps = stepsAt.get(tool)?.filter((step) => step.field === name) ?? [];
    for (const earlier of steps.length ? steps.flatMap((step) => step.from) : [name])
      for (const connection of incoming.get(tool) ?? []) {
        const port = ports.get(connection.from)?.[connection.from_port];
        // Alteryx matches names in any letter case.
        const found =
          port?.fields.find((other) => other === earlier) ??
          port?.fields.find((other) => other.toLowerCase() === earlier.toLowerCase());
        if (!candidates.has(connection.from) || (found === undefined && port?.complete)) continue;
        connections.add(connection);
        pending.push({ tool: connection.from, field: found ?? earlier });
      }
  }
  return { names, connections, deciders: new Set(field.influences.map(({ tool }) => tool)) };
}
