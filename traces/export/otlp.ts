import { unescape as percentDecoded } from "node:querystring";
import { type Attributes, type HrTime, SpanKind, SpanStatusCode, TraceFlags } from "@opentelemetry/api";
import { JsonTraceSerializer, ProtobufTraceSerializer } from "@opentelemetry/otlp-transformer";
import { resourceFromAttributes } from "@opentelemetry/resources";
import manifest from "../../package.json" with { type: "json" };
import type { Cost } from "../../store/cost.ts";
import type { StepView, TraceView, Usage } from "../shapes.ts";
import { type Exporter, splitRoute, stableId, turnSpanId } from "./batch.ts";
import { otlpEndpoint } from "./destinations.ts";

interface Span {
  name: string;
  kind: SpanKind;
  id: string;
  parentId: string | undefined;
  start: number;
  end: number;
  error: string | null;
  attributes: Attributes;
  /** Sent only on request, as the conventions ask. */
  content: Attributes;
}

const PROVIDER_NAMES = new Map([["google", "gcp.gemini"]]);

/** The `a=1,b=2` of the OTEL_ variables. */
function pairsOf(text = ""): Record<string, string> {
  const pairs = [...text.matchAll(/([^,=]+)=([^,]*)/g)];
  return Object.fromEntries(
    pairs.map(([, key = "", value = ""]) => [key.trim(), percentDecoded(value.trim())]),
  );
}

function hrTime(ms: number): HrTime {
  return [Math.floor(ms / 1000), (ms % 1000) * 1e6];
}

function messages(role: string, content: string | null): string | undefined {
  return content === null ? undefined : JSON.stringify([{ role, parts: [{ type: "text", content }] }]);
}

function spending({ usage, cost }: { usage?: Usage; cost?: Cost }): Attributes {
  return {
    "gen_ai.usage.input_tokens": usage?.input_tokens,
    "gen_ai.usage.cache_read.input_tokens": usage?.cache_read_tokens,
    "gen_ai.usage.output_tokens": usage?.output_tokens,
    "athar.cost.usd": cost?.usd ?? undefined,
    "athar.cost.state": cost?.state,
  };
}

function providerOf(route = ""): string | undefined {
  const { provider = "" } = splitRoute(route);
  return PROVIDER_NAMES.get(provider) ?? (provider || undefined);
}

function turnSpan(trace: TraceView, parentId: string | undefined): Span {
  return {
    name: `invoke_agent ${trace.graph_id}`,
    kind: SpanKind.INTERNAL,
    id: turnSpanId(trace),
    parentId,
    start: Date.parse(trace.started_at),
    end: Date.parse(trace.started_at) + trace.duration_ms + trace.waited_ms,
    error: trace.status === "failed" ? (trace.error ?? "failed") : null,
    attributes: {
      "gen_ai.operation.name": "invoke_agent",
      "gen_ai.agent.name": trace.graph_id,
      "gen_ai.provider.name": providerOf(trace.steps.find(({ model }) => model)?.model),
      "gen_ai.conversation.id": trace.session_id,
      "athar.trace_id": trace.id,
      "athar.stop_reason": trace.stop_reason ?? undefined,
      "athar.waited_ms": trace.waited_ms,
      ...spending(trace),
    },
    content: {
      "gen_ai.input.messages": messages("user", trace.question),
      "gen_ai.output.messages": messages("assistant", trace.answer),
    },
  };
}

function operationOf(step: StepView): Pick<Span, "name" | "kind" | "attributes" | "content"> {
  if (step.type === "tool") {
    return {
      name: `execute_tool ${step.name}`,
      kind: SpanKind.INTERNAL,
      attributes: { "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": step.name },
      content: {
        "gen_ai.tool.call.arguments": JSON.stringify(step.arguments),
        "gen_ai.tool.call.result": step.result ?? undefined,
      },
    };
  }
  const model = step.model && splitRoute(step.model).model;
  return {
    name: model ? `chat ${model}` : "chat",
    kind: SpanKind.CLIENT,
    attributes: {
      "gen_ai.operation.name": "chat",
      "gen_ai.provider.name": providerOf(step.model),
      "gen_ai.request.model": model,
      "athar.role": step.name,
    },
    content: { "gen_ai.output.messages": messages("assistant", step.result) },
  };
}

function stepSpan(trace: TraceView, step: StepView): Span {
  const operation = operationOf(step);
  const start = Date.parse(step.started_at);
  return {
    ...operation,
    id: stableId(trace.id, step.n),
    parentId: step.parent === null ? turnSpanId(trace) : stableId(trace.id, step.parent),
    start,
    end: start + (step.duration_ms ?? 0),
    error: step.error,
    attributes: {
      ...operation.attributes,
      "gen_ai.conversation.id": step.session_id,
      "athar.step": step.n,
      ...spending(step),
    },
  };
}

export const sendOtlp: Exporter = async (profile, batch, post) => {
  const setting = (name: string): string | undefined =>
    profile.secret(`OTEL_EXPORTER_OTLP_TRACES_${name}`) ?? profile.secret(`OTEL_EXPORTER_OTLP_${name}`);
  if (setting("PROTOCOL") === "grpc") {
    throw new Error(
      "gRPC is not supported. Set OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf, with the HTTP port, usually 4318",
    );
  }
  const withContent =
    profile.secret("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT")?.toLowerCase() === "true";
  const own = pairsOf(profile.secret("OTEL_RESOURCE_ATTRIBUTES"));
  const resource = resourceFromAttributes({
    "service.version": manifest.version,
    "athar.profile": profile.name,
    ...own,
    "service.name": profile.secret("OTEL_SERVICE_NAME") ?? own["service.name"] ?? "athar",
  });
  const instrumentationScope = { name: "athar", version: manifest.version };

  const spans = batch.flatMap(({ trace, traceparent, due }) => {
    const [, traceId = stableId(trace.id), callerId] = traceparent?.split("-") ?? [];
    const contextOf = (id: string): { traceId: string; spanId: string; traceFlags: number } => ({
      traceId,
      spanId: id.slice(0, 16),
      traceFlags: TraceFlags.SAMPLED,
    });
    const steps = trace.steps.filter(({ n }) => due.has(n)).map((step) => stepSpan(trace, step));
    return (due.has(0) ? [turnSpan(trace, callerId), ...steps] : steps).map((span) => {
      const failed = span.error !== null;
      const attributes = {
        ...span.attributes,
        ...(withContent && span.content),
        ...(failed && { "error.type": "_OTHER" }),
      };
      return {
        name: span.name,
        kind: span.kind,
        spanContext: () => contextOf(span.id),
        parentSpanContext: span.parentId
          ? { ...contextOf(span.parentId), isRemote: span.parentId === callerId }
          : undefined,
        startTime: hrTime(span.start),
        endTime: hrTime(span.end),
        duration: hrTime(span.end - span.start),
        status: {
          code: failed ? SpanStatusCode.ERROR : SpanStatusCode.UNSET,
          message: span.error ?? undefined,
        },
        attributes: Object.fromEntries(Object.entries(attributes).filter(([, value]) => value !== undefined)),
        resource,
        instrumentationScope,
        ended: true,
        links: [],
        events: [],
        droppedAttributesCount: 0,
        droppedEventsCount: 0,
        droppedLinksCount: 0,
      };
    });
  });

  const asJson = setting("PROTOCOL") === "http/json";
  await post(otlpEndpoint(profile) ?? "", {
    method: "POST",
    headers: {
      ...pairsOf(setting("HEADERS")),
      "content-type": asJson ? "application/json" : "application/x-protobuf",
    },
    body: (asJson ? JsonTraceSerializer : ProtobufTraceSerializer).serializeRequest(spans),
  });
};
