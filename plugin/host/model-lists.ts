// The models of each of dsh's providers. A provider that hangs or fails holds up no other, and is asked again.

import type { Context } from "./context.ts";
import { modelIds, providerIds, withinLimit } from "./models.ts";

interface Inquiry {
  /** Resolves on an answer, on a failure, or at the limit. */
  waited: Promise<unknown>;
  state: "asked" | "answered" | "failed";
}

export class ModelLists {
  /** Each provider's last answer, which stands in until it gives a new one. */
  readonly #known = new Map<string, string[]>();
  readonly #inquiries = new Map<string, Inquiry>();
  /** The providers that have let the limit pass. They are not waited for until they have answered again. */
  readonly #slow = new Set<string>();
  #complete: Map<string, string[]> | undefined;
  #changes = 0;

  /** The providers or their models may have changed. */
  forget(): void {
    this.#changes += 1;
    this.#inquiries.clear();
    this.#complete = undefined;
  }

  /** The same object for as long as every provider has answered and nothing changes. */
  async read(ctx: Context): Promise<Map<string, string[]>> {
    if (this.#complete) return this.#complete;
    const [providers, changes] = [providerIds(ctx), this.#changes];
    const inquiries = providers.map((provider) => this.#inquire(ctx, provider));
    await Promise.all(inquiries.map(({ waited }) => waited));
    if (changes !== this.#changes) return this.read(ctx);
    const lists = new Map(providers.map((provider) => [provider, this.#known.get(provider) ?? []]));
    if (inquiries.every(({ state }) => state === "answered")) this.#complete = lists;
    return lists;
  }

  #inquire(ctx: Context, provider: string): Inquiry {
    const earlier = this.#inquiries.get(provider);
    if (earlier && earlier.state !== "failed") return earlier;
    const inquiry: Inquiry = { waited: Promise.resolve(), state: "asked" };
    const answer = modelIds(ctx, provider).then((models) => {
      inquiry.state = "answered";
      if (this.#inquiries.get(provider) !== inquiry) return;
      this.#known.set(provider, models);
      this.#slow.delete(provider);
    });
    const waited = withinLimit(answer).then(
      () => {
        if (inquiry.state === "answered") return;
        this.#slow.add(provider);
        inquiry.state = "failed";
      },
      () => (inquiry.state = "failed"),
    );
    if (!this.#slow.has(provider)) inquiry.waited = waited;
    this.#inquiries.set(provider, inquiry);
    return inquiry;
  }
}
