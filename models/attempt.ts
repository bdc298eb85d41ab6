import { UsageError } from "../store/errors.ts";
import { type Account, NO_CHARGE } from "../store/spend/tables.ts";
import { HOLD_LIFETIME_MS } from "../store/spend.ts";
import type { BudgetError } from "./errors.ts";
import { reserve, settle } from "./ledger.ts";
import { hasOwnLimit } from "./limits.ts";
import type { Meter } from "./meter.ts";
import { chargeFor, isFree, type Price, worstCase } from "./price.ts";
import type { Usage } from "./prompt.ts";
import { isOpenRouter, modelSetting } from "./route.ts";
import { type Listener, type Outcome, send } from "./send.ts";
import { boundTokens } from "./tokens.ts";
import type { Ask } from "./wires/wire.ts";

export type Attempt = Outcome & {
  usage?: Usage;
  /** Set when a limit shrank the output allowance. */
  shortfall?: BudgetError;
};

/** One request and its one row in the ledger: reserve, send, settle. */
export async function attempt(
  meter: Meter,
  account: Account,
  ask: Ask & { price?: Price },
  listener: Listener,
): Promise<Attempt> {
  const { route, price } = ask;
  if (!price && hasOwnLimit(meter.profile.config.limits)) {
    throw new UsageError(
      `${route.name} has no known price, so your spend limit could not hold. Give it one in config.yaml, in dollars ` +
        `for a million tokens (0 if it is free): ${modelSetting(route, "price: { input: 1, output: 4 }")}`,
    );
  }
  const bound = boundTokens(ask.prompt, route.name);
  // With no price to reserve by, a provider that reports its charges afterwards is stopped once a limit is reached.
  const worst = price
    ? worstCase(price, bound.tokens)
    : isOpenRouter(route) && { prompt: 0, perOutputToken: 0 };
  const demand = worst ? { ...worst, outputTokens: ask.outputTokens } : undefined;
  const allowance =
    price && isFree(price) ? undefined : await reserve(meter, account, demand, listener.signal);

  // A renewal that fails only lets the hold lapse, which errs on the side of the limit.
  const renewal = setInterval(
    () => meter.store.spend.renew(account.id).catch(() => {}),
    HOLD_LIFETIME_MS / 3,
  );
  const outputTokens = allowance?.outputTokens ?? ask.outputTokens;
  const outcome = await send({ ...ask, outputTokens }, listener).finally(() => clearInterval(renewal));
  const { reading, failure } = outcome;
  const charge = failure?.details.unbilled ? NO_CHARGE : chargeFor(price, reading, allowance?.nanos);
  await settle(meter, account, charge);

  const { input_tokens, cache_read_tokens, cache_write_tokens, output_tokens } = charge;
  const usage = reading.usage && { input_tokens, cache_read_tokens, cache_write_tokens, output_tokens };
  if (!outcome.failure && outcome.reply.echo && usage) {
    outcome.reply.echo.counted = { tokens: input_tokens, digest: bound.digest };
  }
  return { ...outcome, usage, shortfall: allowance?.shortfall };
}
