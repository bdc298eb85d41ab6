import { type ReactNode, useEffect, useRef } from "react";
import Plot from "uplot";
import type { Figures, Stats } from "../../traces/shapes.ts";
import { useTheme } from "../frame/theme.ts";
import { dayName } from "./figures.ts";

export interface Measure {
  value(day: Figures): number | null;
  tick(value: number): string;
  /** The top of the scale, if it is fixed. */
  most?: number;
  /** Bars in place of a line. A partial day's bar is drawn hollow. */
  bars?: { isPartial(day: Figures): boolean };
}

interface Props {
  days: Stats["days"];
  measure: Measure;
  onPoint(index: number | null): void;
}

const HEIGHT = 132;

function faded(colour: string, alpha: number): string {
  return colour.replace(/^rgb\((.*)\)$/, `rgba($1, ${alpha})`);
}

/** The least round number that is no less than `value`, and whose half is round too. */
function roundAbove(value: number): number {
  const power = 10 ** Math.floor(Math.log10(value || 1));
  return ([1, 2, 3, 4, 6, 8].find((step) => step * power >= value) ?? 10) * power;
}

function line(colour: string, days: Stats["days"]): Plot.Series {
  const fill = ({ ctx, bbox }: Plot): CanvasGradient => {
    const gradient = ctx.createLinearGradient(0, bbox.top, 0, bbox.top + bbox.height);
    gradient.addColorStop(0, faded(colour, 0.16));
    gradient.addColorStop(1, faded(colour, 0));
    return gradient;
  };
  const points = { show: true, size: days.length > 30 ? 3 : 5, width: 1, fill: colour };
  return { stroke: colour, width: 1.75, fill, points };
}

function bars(colour: string, alpha: number): Plot.Series {
  const paths = Plot.paths.bars?.({ size: [0.62, 28], radius: 0.18 });
  return {
    paths,
    stroke: colour,
    width: alpha < 0.5 ? 1 : 0,
    fill: faded(colour, alpha),
    points: { show: false },
  };
}

/** A canvas cannot use the style sheet, so the colours are read off its host. */
function draw(host: HTMLElement, { days, measure, onPoint }: Props): Plot {
  const { color, borderTopColor, outlineColor, fontFamily } = getComputedStyle(host);
  const values = days.map(measure.value);
  const top = measure.most ?? roundAbove(Math.max(...values.map(Number)));
  const last = days.length - 1;
  const only = (partial: boolean): (number | null)[] =>
    days.map((day) => (measure.bars?.isPartial(day) === partial ? measure.value(day) : null));
  const axis = { stroke: outlineColor, font: `11px ${fontFamily}`, ticks: { show: false } };
  const options: Plot.Options = {
    width: host.clientWidth,
    height: HEIGHT,
    padding: [8, 12, 0, 0],
    legend: { show: false },
    cursor: {
      y: false,
      drag: { x: false },
      points: { show: false },
      sync: { key: "days" },
    },
    scales: { x: { time: false, range: [-0.5, last + 0.5] }, y: { range: [0, top] } },
    axes: [
      {
        ...axis,
        size: 24,
        grid: { show: false },
        splits: () => [...new Set([0, Math.round(last / 2), last])],
        values: (_, splits) => splits.map((index) => dayName(days[index]?.day ?? "")),
      },
      {
        ...axis,
        size: 14 + 7 * Math.max(measure.tick(top).length, measure.tick(top / 2).length),
        grid: { stroke: borderTopColor, width: 1 },
        splits: () => [0, top / 2, top],
        values: (_, splits) => splits.map(measure.tick),
      },
    ],
    series: [{}, ...(measure.bars ? [bars(color, 0.85), bars(color, 0.15)] : [line(color, days)])],
    hooks: { setCursor: [({ cursor }) => onPoint(cursor.idx ?? null)] },
  };
  return new Plot(
    options,
    [[...days.keys()], ...(measure.bars ? [only(false), only(true)] : [values])],
    host,
  );
}

export function Chart({ days, measure, onPoint }: Props): ReactNode {
  const host = useRef<HTMLDivElement>(null);
  const theme = useTheme();
  useEffect(() => {
    const element = host.current;
    if (!element || !theme) return;
    const plot = draw(element, { days, measure, onPoint });
    const resizing = new ResizeObserver(() => plot.setSize({ width: element.clientWidth, height: HEIGHT }));
    resizing.observe(element);
    return () => {
      resizing.disconnect();
      plot.destroy();
    };
  }, [days, measure, onPoint, theme]);
  return (
    <div
      ref={host}
      className="chart"
      role="img"
      aria-label="By day. The table “Day by day” has the figures."
    />
  );
}
