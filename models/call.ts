import { messageOf, UsageError } from "../store/errors.ts";
import { NO_CHARGE } from "../store/spend/tables.ts";
import { ContextOverflowError, ModelError } from "./errors.ts";
import { openAccount, settle } from "./ledger.ts";
import type { Meter, Role } from "./meter.ts";
import type { Prompt, Reply, Usage } from "./prompt.ts";
import { askRoute, type Progress } from "./retry.ts";
import { OFFLINE, resolveRoute, routeName } from "./route.ts";
import type { Listener } from "./send.ts";

export interface Call extends Listener {
  role: Role;
  /** Names the trace step, such as "compaction". Default: the role. */
  purpose?: string;
  prompt: Prompt;
  /** A model that spends all of it on reasoning is asked once more, with its full allowance. */
  maxOutputTokens?: number;
}

/**
 * The one way to call a model: every request is limited, priced and recorded, and the call is one trace step.
 * @throws UsageError, BudgetError, ContextOverflowError, ModelError, or the reason that `signal` aborted with.
 */
export async function callModel(meter: Meter, call: Call): Promise<Reply> {
  const model = routeName(meter, call.role);
  const step = meter.trace?.step({
    type: "model",
    name: call.purpose ?? call.role,
    model,
    prompt: call.prompt,
  });
  const progress: Progress = { stepId: step?.id, used: [] };
  try {
    const reply = await (model === OFFLINE
      ? askOffline(meter, call, progress)
      : askInTurn(meter, call, model, progress));
    const calls = reply.toolCalls.map(
      ({ name, args, malformed }) => `${name} ${malformed ?? JSON.stringify(args)}`,
    );
    step?.finish({
      result: [reply.text, ...calls].join("\n").trim(),
      model: reply.route,
      usage: total(progress.used),
    });
    return reply;
  } catch (error) {
    step?.finish({ error: messageOf(error), usage: total(progress.used) });
    throw error;
  }
}

async function askOffline(meter: Meter, call: Call, { stepId }: Progress): Promise<Reply> {
  const { offlineReply } = await import("./offline.ts");
  const reply = offlineReply(call.prompt);
  await settle(meter, openAccount(meter, call.role, OFFLINE, stepId), NO_CHARGE);
  if (reply.text) call.onText?.(reply.text);
  return reply;
}

async function askInTurn(meter: Meter, call: Call, first: string, progress: Progress): Promise<Reply> {
  const reasons: string[] = [];
  for (const name of new Set([first, ...meter.profile.config.fallbacks])) {
    try {
      const route = resolveRoute(meter.profile, name);
      if (name !== first) meter.warn?.(`Falling back to ${name}. ${reasons.at(-1)}`);
      return await askRoute(meter, call, route, progress);
    } catch (error) {
      // A mistake in the main model's settings is for the user to mend, not for a fallback to hide.
      const passable = error instanceof ModelError || (error instanceof UsageError && name !== first);
      if (!passable || error instanceof ContextOverflowError) throw error;
      reasons.push(error.message);
    }
  }
  throw new ModelError(reasons.join("\n"));
}

function total(used: Usage[]): Usage {
  const sum = (kind: keyof Usage): number => used.reduce((tokens, usage) => tokens + usage[kind], 0);
  return {
    input_tokens: sum("input_tokens"),
    cache_read_tokens: sum("cache_read_tokens"),
    cache_write_tokens: sum("cache_write_tokens"),
    output_tokens: sum("output_tokens"),
  };
}
