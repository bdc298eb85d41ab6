export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? Number.NaN;
}

export async function elapsedMs(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Of this whole process: its compiler and collector threads count too. */
export async function cpuMs(work: () => unknown): Promise<number> {
  const start = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(start);
  return (user + system) / 1000;
}

/** Takes each side's figure in turn, so that a change in the machine's load meets them all. Gives their medians. */
export async function interleave<Side extends string>(
  rounds: number,
  sides: Record<Side, () => Promise<number>>,
): Promise<Record<Side, number>> {
  const entries = Object.entries<() => Promise<number>>(sides);
  const figures = entries.map((): number[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, [, take]] of entries.entries()) figures[index]?.push(await take());
  }
  const medians = entries.map(([side], index) => [side, median(figures[index] ?? [])]);
  return Object.fromEntries(medians);
}

/** Calls `work` `count` times in all, shared among `users` that each wait for one call before making the next. */
export async function share<User>(
  users: User[],
  count: number,
  work: (user: User, index: number) => Promise<unknown>,
): Promise<void> {
  let next = 0;
  await Promise.all(
    users.map(async (user) => {
      while (next < count) await work(user, next++);
    }),
  );
}
