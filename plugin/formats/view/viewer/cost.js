// SPDX-License-Identifier: GPL-2.0-only
// What some stacks cost, and how that reads. Only a comparison has an old cost.
/* global countText, percentText, plural */
/* exported Cost, Scale */

// A change is taken for noise up to so many standard deviations, as in comparison.c.
const NOISE_DEVIATIONS = 3;

class Cost {
  constructor(samples = 0, weight = 0, oldSamples = 0, oldWeight = 0) {
    this.samples = samples;
    this.weight = weight;
    this.oldSamples = oldSamples;
    this.oldWeight = oldWeight;
  }

  add(other) {
    this.samples += other.samples;
    this.weight += other.weight;
    this.oldSamples += other.oldSamples;
    this.oldWeight += other.oldWeight;
    return this;
  }
}

// Measures costs against the `whole` of what is selected.
class Scale {
  constructor({ unit, compares, steps }, whole) {
    Object.assign(this, { unit, compares, steps, whole });
    const factor = (weight) => (compares === "shares" && weight ? 1 / weight : 1);
    this.factors = [factor(whole.oldWeight), factor(whole.weight)];
  }

  // The old and the new cost, as shares if those are what is compared.
  sides({ oldWeight, weight }) {
    return [oldWeight * this.factors[0], weight * this.factors[1]];
  }

  // The width of a frame. It has both sides, so that code that vanished shows too.
  size({ oldWeight, weight }) {
    return oldWeight * this.factors[0] + weight * this.factors[1];
  }

  // What a table is sorted by.
  rank(cost) {
    const [old, now] = this.sides(cost);
    return Math.abs(now - old);
  }

  // See noise_of() in comparison.c.
  isNoise(cost) {
    if (!this.compares) return false;
    const [old, now] = this.sides(cost);
    const [oldStep, step] = this.steps.map((weight, side) => weight * this.factors[side]);
    const both = oldStep + step;
    const pooled = both ? (old * step + now * oldStep) / both : 0;
    const variance = pooled * both * (this.compares === "shares" ? Math.max(1 - pooled, 0) : 1);
    return Math.abs(now - old) <= NOISE_DEVIATIONS * Math.sqrt(variance);
  }

  amountText(weight) {
    if (this.unit === "samples") return plural(weight, "sample");
    if (this.unit !== "nanoseconds") return `${countText(weight)} ${this.unit}`;
    const [step, unit] = weight < 1e9 ? [1e4, "ms"] : [1e7, "s"];
    return `${countText(Math.round(weight / step) / 100, 2)} ${unit}`;
  }

  shareText({ weight }) {
    return percentText((100 * weight) / (this.whole.weight || 1));
  }

  // Goes before a total that misses some stacks.
  get roughly() {
    return this.compares ? "~ " : "≥ ";
  }

  // The figure that counts most, and a second one beside it.
  texts(cost) {
    if (!this.compares) return [this.shareText(cost), this.amountText(cost.weight)];
    const [old, now] = this.sides(cost);
    const text = (side) =>
      this.compares === "shares" ? percentText(100 * side) : this.amountText(side);
    return [`${now < old ? "-" : "+"}${text(Math.abs(now - old))}`, `${text(old)} → ${text(now)}`];
  }

  text(cost) {
    const [first, second] = this.texts(cost);
    return `${second}, ${first}${this.isNoise(cost) ? ", within noise" : ""}`;
  }

  // With the number of samples, where that is not the weight already.
  longText(cost) {
    const counted = !this.compares && this.unit !== "samples";
    return (counted ? `${plural(cost.samples, "sample")}, ` : "") + this.text(cost);
  }

  wholeText() {
    const side = (samples, weight) =>
      plural(samples, "sample") + (this.unit === "samples" ? "" : `, ${this.amountText(weight)}`);
    const { oldSamples, oldWeight, samples, weight } = this.whole;
    return (this.compares ? `${side(oldSamples, oldWeight)} → ` : "") + side(samples, weight);
  }
}
