import { routeName } from "../../models/route.ts";
import type { UserInput } from "../../nodes/marks.ts";
import type { Progress } from "../../nodes/progress.ts";
import { followRun } from "../../runs/events.ts";
import { reportTurn } from "../../runs/report.ts";
import { shortId } from "../../sessions/labels.ts";
import { formatSessionCost, formatTurnCost } from "../../store/cost.ts";
import type { Profile } from "../../store/profile.ts";
import type { Run } from "../../store/run.ts";
import { runTopic, sessionTopic } from "../../store/runs.ts";
import { spendTopic } from "../../store/spend.ts";
import type { Store } from "../../store/store.ts";
import { describeDecision, describeRequest } from "../../tools/approvals.ts";
import type { Standing, View } from "./view.ts";

const RECENT_RUNS = 10;

/** What the user typed to begin this run's turn. */
export function typedIn({ id, turn_id, request }: Run): string | undefined {
  const { messages } = (request.input ?? {}) as { messages?: Partial<UserInput>[] };
  const message = id === turn_id && Array.isArray(messages) ? messages.at(-1) : undefined;
  const marks = message?.additional_kwargs?.athar;
  if (typeof message?.content !== "string" || marks?.synthetic) return undefined;
  return message.content.slice(0, marks?.typed_length);
}

/** Shows what happens in one session, whichever surface asked for it and whichever process does it. */
export class Feed {
  standing?: Standing;
  /** Runs whose message is already on the screen. */
  readonly echoed = new Set<string>();
  /** A command typed here is under way, and will say itself what it decided. */
  isDeciding = false;

  private readonly stopping = new AbortController();
  private readonly unlisten = new Map<string, () => void>();
  /** Runs that have been shown, or are being. */
  private readonly seen = new Set<string>();
  /** When the last run ended that was over before the chat came. */
  private since?: number;
  private showing = Promise.resolve();
  private unshown = 0;
  private looking = Promise.resolve();
  private nextLook?: Promise<void>;
  /** Turns that answered while their workers went on. */
  private readonly background = new Set<string>();
  private readonly awaitingRest: (() => void)[] = [];

  constructor(
    private readonly store: Store,
    private readonly profile: () => Profile,
    readonly sessionId: string,
    private readonly view: View,
    private readonly onError: (error: unknown) => void,
  ) {}

  /** Resolves once the view shows things as they were at the call. Calls that overlap share one look. */
  refresh(): Promise<void> {
    this.nextLook ??= this.looking.then(() => {
      this.nextLook = undefined;
      return this.stopping.signal.aborted ? undefined : this.look().catch(this.onError);
    });
    this.looking = this.nextLook;
    return this.looking;
  }

  get isBusy(): boolean {
    return Boolean(this.standing?.working || this.standing?.workers);
  }

  /** Resolves when nothing more will happen without a person. */
  async rested(): Promise<void> {
    await this.refresh();
    if (this.isBusy && !this.stopping.signal.aborted)
      await new Promise<void>((done) => this.awaitingRest.push(done));
  }

  async close(): Promise<void> {
    this.stopping.abort();
    this.watch([]);
    for (const done of this.awaitingRest.splice(0)) done();
    await Promise.all([this.looking, this.showing]);
  }

  private watch(topics: string[]): void {
    const wanted = this.stopping.signal.aborted ? [] : topics;
    for (const topic of wanted.filter((topic) => !this.unlisten.has(topic))) {
      this.unlisten.set(
        topic,
        this.store.database.signals.listen(topic, () => void this.refresh()),
      );
      // What happened just before the listening began was not signalled.
      void this.refresh();
    }
    for (const [topic, unlisten] of this.unlisten) {
      if (wanted.includes(topic)) continue;
      unlisten();
      this.unlisten.delete(topic);
    }
  }

  private async look(): Promise<void> {
    const { store, sessionId, view } = this;
    const unfinished = await store.runs.unfinished(sessionId);
    const own = unfinished.filter((run) => run.session_id === sessionId);
    const pending = own.filter(({ status }) => status === "pending");
    // A run that starts signals only its own topic.
    this.watch([
      sessionTopic(sessionId),
      spendTopic(store.profile),
      ...pending.map(({ id }) => runTopic(id)),
    ]);
    await this.showNewRuns(own);

    const session = await store.sessions.find(sessionId);
    const waiting = await store.calls.waiting(sessionId);
    await this.showDecisionsFromElsewhere(waiting.map(({ id }) => id));
    const costsSoFar: string[] = [];
    for (const turnId of this.background) {
      const isActive = this.unshown > 0 || unfinished.some(({ turn_id }) => turn_id === turnId);
      const line = formatTurnCost(await store.spend.ofTrace(turnId), isActive);
      if (isActive) costsSoFar.push(line);
      else if (this.background.delete(turnId)) view.say(line, "aside");
    }

    const profile = this.profile();
    const cost = await store.spend.ofLineage(session?.lineage_id ?? sessionId);
    const model = routeName({ profile, session }, "executor");
    const isDue = waiting.length === 0 && own.some(({ not_before }) => not_before <= Date.now());
    this.standing = {
      status: [
        profile.name,
        model,
        shortId(sessionId),
        formatSessionCost(cost, profile.config.limits.session_usd),
      ],
      working: this.unshown > 0 || isDue,
      queued: pending.filter(({ id }) => !this.echoed.has(id)).flatMap((run) => typedIn(run) ?? []),
      // A request comes after the steps that led to it.
      requests: this.unshown > 0 ? [] : waiting.map(describeRequest),
      workers: unfinished.length - own.length,
      costsSoFar,
    };
    view.stands(this.standing);
    if (!this.isBusy) for (const done of this.awaitingRest.splice(0)) done();
  }

  private async showNewRuns(open: Run[]): Promise<void> {
    const recent = await this.store.runs.list(this.sessionId, { limit: RECENT_RUNS + open.length });
    const finished = recent.filter(({ outcome }) => outcome).sort((a, b) => a.updated_at - b.updated_at);
    this.since ??= finished.at(-1)?.updated_at ?? 0;
    for (const run of [...finished, ...open.filter(({ status }) => status === "running")]) {
      if (this.seen.has(run.id) || (run.outcome && run.updated_at <= this.since)) continue;
      this.seen.add(run.id);
      this.unshown++;
      this.showing = this.showing
        .then(() => this.show(run))
        .catch(this.onError)
        .then(() => {
          this.unshown--;
          void this.refresh();
        });
    }
  }

  private async show(run: Run): Promise<void> {
    const { store, view } = this;
    const { signal } = this.stopping;
    const typed = typedIn(run);
    if (typed !== undefined && !this.echoed.has(run.id) && !signal.aborted) {
      view.heard(typed, run.sender.surface === "cli" ? undefined : run.sender.surface);
    }
    for await (const { event, data } of followRun(store, run.id, { signal })) {
      if (event === "custom") view.progress(data as Progress);
    }
    const ended = await store.runs.find(run.id);
    if (!ended?.outcome || signal.aborted) return;
    const report = await reportTurn(store, ended);
    if (report.workers_active > 0) this.background.add(run.turn_id);
    else this.background.delete(run.turn_id);
    view.finished(report);
  }

  private async showDecisionsFromElsewhere(stillWaiting: string[]): Promise<void> {
    for (const { id } of this.standing?.requests.filter(({ id }) => !stillWaiting.includes(id)) ?? []) {
      const call = await this.store.calls.resolve(id).catch(() => undefined);
      const isOurs = call?.decided_on === "cli" && this.isDeciding;
      if (call && !isOurs) this.view.say(`The request was ${describeDecision(call)}.`, "aside");
    }
  }
}
