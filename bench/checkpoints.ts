import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Job } from "./checkpoints-contender.ts";

export interface Row {
  work: string;
  peer: string;
  ours: number;
  theirs: number;
  unit: string;
  /** Theirs over ours. */
  ratio: number;
  target: number;
}

const WORKS: (Job & Pick<Row, "work" | "unit" | "target">)[] = [
  { work: "CPU for a turn at 1 turn of history", measure: "warm", turns: 1, unit: "ms", target: 1.2 },
  { work: "CPU for a turn at 50", measure: "warm", turns: 50, unit: "ms", target: 3 },
  { work: "CPU for a turn at 200", measure: "warm", turns: 200, unit: "ms", target: 8 },
  { work: "CPU for a turn at 1,000", measure: "warm", turns: 1000, unit: "ms", target: 25 },
  { work: "CPU for a turn at 200, cold cache", measure: "cold", turns: 200, unit: "ms", target: 4 },
  { work: "Database size at 200 turns", measure: "size", turns: 200, unit: "MB", target: 3 },
];

/** The compiler's threads count as CPU too, and take about this many rounds to go quiet. */
const WARM_UP_ROUNDS = 20;

function start(side: "ours" | "theirs", folder: string): ChildProcess {
  return fork(new URL("checkpoints-contender.ts", import.meta.url), [side, folder], {
    execArgv: ["--import=tsx"],
  });
}

function ask(contender: ChildProcess, job: Job): Promise<number> {
  return new Promise((resolve, reject) => {
    const died = (): void => reject(new Error("A contender ended before it answered."));
    contender.once("exit", died).once("message", (figure: number) => {
      contender.off("exit", died);
      resolve(figure);
    });
    contender.send(job);
  });
}

function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? Number.NaN;
}

/** Athar's checkpointer and its peer take turns at each piece of work; a CPU figure is the median of `rounds`. */
export async function measureCheckpoints(rounds = 5): Promise<Row[]> {
  const folder = mkdtempSync(join(tmpdir(), "athar-bench-"));
  const sides = [start("ours", folder), start("theirs", folder)] as const;
  const ended = Promise.all(sides.map((side) => once(side, "exit")));

  async function compare(job: Job, times: number): Promise<Pick<Row, "ours" | "theirs" | "ratio">> {
    const pairs: [number, number][] = [];
    while (pairs.length < times) pairs.push([await ask(sides[0], job), await ask(sides[1], job)]);
    const [ours, theirs] = [median(pairs.map(([first]) => first)), median(pairs.map(([, second]) => second))];
    return { ours, theirs, ratio: theirs / ours };
  }

  try {
    await compare({ measure: "warm", turns: 1 }, WARM_UP_ROUNDS);
    const rows: Row[] = [];
    for (const { measure, turns, ...labels } of WORKS) {
      const figures = await compare({ measure, turns }, measure === "size" ? 1 : rounds);
      rows.push({ ...labels, peer: "SqliteSaver with the delta channel", ...figures });
    }
    return rows;
  } finally {
    for (const side of sides) side.kill();
    await ended;
    rmSync(folder, { recursive: true });
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const rows = await measureCheckpoints(Number(process.argv[2] ?? 5));
  const rounded = rows.map(({ work, ours, theirs, unit, ratio, target }) => ({
    work,
    ours: `${ours.toFixed(1)} ${unit}`,
    theirs: `${theirs.toFixed(1)} ${unit}`,
    ratio: Number(ratio.toFixed(2)),
    target,
  }));
  console.table(rounded);
}
