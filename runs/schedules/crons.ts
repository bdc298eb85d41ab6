import { Cron as Pattern } from "croner";
import type { Cron, CronFields, PromptTask } from "../../store/crons.ts";
import { messageOf, UsageError } from "../../store/errors.ts";
import type { Store } from "../../store/store.ts";

type Timing = Pick<Cron, "schedule" | "timezone" | "end_at">;

/** The first time after `now` that the schedule names, or null if it names no more. */
export function nextTime({ schedule, timezone, end_at }: Timing, now: number): number | null {
  const next = new Pattern(schedule, { timezone }).nextRun(new Date(now))?.getTime() ?? null;
  return next !== null && next <= (end_at ?? next) ? next : null;
}

function checkedNextTime(timing: Timing): number | null {
  const { schedule, timezone } = timing;
  try {
    new Intl.DateTimeFormat("en", { timeZone: timezone });
  } catch {
    throw new UsageError(`"${timezone}" is not a time zone. Use a name such as UTC or Africa/Cairo.`);
  }
  try {
    if (nextTime({ ...timing, end_at: null }, Date.now()) === null) throw new Error("that time never comes");
  } catch (error) {
    const cause = messageOf(error).replace(/^Cron\w*: |\.$/g, "");
    throw new UsageError(`"${schedule}" is not a schedule: ${cause}. "0 9 * * 1-5" means 09:00 on weekdays.`);
  }
  return nextTime(timing, Date.now());
}

/** Checks a schedule and stores it, as a new one or under `id`. A running gateway sees it at once. */
export async function saveCron(
  store: Store,
  fields: Omit<CronFields, "next_at">,
  id?: string,
): Promise<Cron> {
  const next = checkedNextTime(fields);
  return store.crons.save({ ...fields, next_at: fields.enabled ? next : null }, id);
}

export function schedulePrompt(
  store: Store,
  { schedule, timezone, ...task }: PromptTask & Pick<Cron, "schedule" | "timezone">,
): Promise<Cron> {
  const unused = { assistant_id: null, session_id: null, metadata: {}, end_at: null };
  return saveCron(store, { ...unused, schedule, timezone, task, enabled: true });
}
