// A front-end's use of the API, typed by nothing but what openapi-typescript makes of openapi.yaml.
// tests/api/manual/test_typescript.py generates "api", compiles this and runs it.
import createClient from "openapi-fetch";
import type { components, paths } from "api";

type Schemas = components["schemas"];

const names = (node: Schemas["TreeNode"]): string[] => [node.node_id, ...node.children.flatMap(names)];

// @ts-expect-error: a misspelt option does not compile.
export const misspelt: Schemas["Step"] = { name: "tree", op: "expand", input: "staff", parnet: "boss" };

const spec: Schemas["Spec"] = {
  steps: [
    {
      name: "staff",
      op: "read",
      rows: [
        { id: "ada", boss: null },
        { id: "bo", boss: "ada" },
        { id: "cy", boss: "ada" },
        { id: "x", boss: "y" },
        { id: "y", boss: "x" },
      ],
    },
    { name: "tree", op: "expand", input: "staff", id: "id", parent: "boss" },
    {
      name: "sorted",
      op: "sort",
      input: "tree.nodes",
      by: ["level", { column: "node_id", descending: true }],
    },
  ],
  outputs: { nodes: "tree.nodes", sorted: { from: "sorted" } },
};

export const published: Schemas["OutputSpec"] = { from: "tree.closure", target: { table: "bridge" } };

function dataOf<Data>(reply: { data?: Data; error?: unknown }): Exclude<Data, string> {
  if (reply.data === undefined || typeof reply.data === "string")
    throw new Error(JSON.stringify(reply.error));
  return reply.data as Exclude<Data, string>;
}

export async function run(baseUrl: string) {
  const client = createClient<paths>({ baseUrl });
  const job = dataOf(await client.POST("/v1/jobs", { params: { query: { wait: "end" } }, body: spec }));
  const path = { job: job.id };
  const page = dataOf(
    await client.GET("/v1/jobs/{job}/outputs/{name}", {
      params: { path: { ...path, name: "nodes" }, query: { where: "is_leaf", sort: ["-node_id"] } },
    }),
  );
  const tree = dataOf(await client.GET("/v1/jobs/{job}/tree", { params: { path } }));
  const common = dataOf(
    await client.GET("/v1/jobs/{job}/common_ancestors", { params: { path, query: { node: ["bo", "cy"] } } }),
  );
  const { cycles } = dataOf(await client.GET("/v1/jobs/{job}/cycles", { params: { path } }));
  const { error } = await client.POST("/v1/jobs", { body: { connection: "nowhere", table: "staff" } });
  return {
    state: job.state,
    steps: job.steps.map((step) => step.op),
    leaves: page.rows.map((row) => row.node_id),
    tree: tree.nodes.flatMap(names),
    common: common.rows.map((row) => row.node_id),
    loops: cycles.map((cycle) => cycle.loop.join(" > ")),
    refusal: typeof error === "object" ? error.code : error,
  };
}
