import { Graph, layout } from "@dagrejs/dagre";

/** As the protocol's `/assistants/:id/graph` gives it. */
export interface GraphShape {
  nodes: { id: string }[];
  edges: { source: string; target: string }[];
}

interface Point {
  x: number;
  y: number;
}

export interface Drawing {
  width: number;
  height: number;
  nodes: (Point & { id: string; label: string; width: number; height: number })[];
  edges: { source: string; target: string; curve: string }[];
}

/** From the first point to the last, bending at each one between. */
function curveThrough(points: Point[]): string {
  const pieces = points.map(({ x, y }, index) => {
    const next = points[index + 1];
    if (index === 0) return `M${x} ${y}`;
    if (!next) return "";
    const end = index === points.length - 2 ? next : { x: (x + next.x) / 2, y: (y + next.y) / 2 };
    return `Q${x} ${y} ${end.x} ${end.y}`;
  });
  return pieces.join("");
}

export function drawingOf({ nodes, edges }: GraphShape): Drawing {
  const graph = new Graph();
  graph.setGraph({ ranksep: 30, nodesep: 26, edgesep: 18, marginx: 10, marginy: 6 });
  for (const { id } of nodes) {
    const label = id.replace(/^__(.*)__$/, "$1");
    graph.setNode(id, { id, label, width: label.length * 7 + 28, height: label === id ? 30 : 22 });
  }
  for (const { source, target } of edges) graph.setEdge(source, target, {});
  layout(graph);
  return {
    width: graph.graph().width ?? 0,
    height: graph.graph().height ?? 0,
    nodes: nodes.map(({ id }) => graph.node(id)),
    edges: graph
      .edges()
      .map((edge) => ({ source: edge.v, target: edge.w, curve: curveThrough(graph.edge(edge).points) })),
  };
}
