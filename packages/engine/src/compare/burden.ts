import type { Values } from "./pairing.ts";
import { CHUNK_WEIGHT, type Side, weightOf } from "./sides.ts";

const MOST_WEIGHT = 2.5 * CHUNK_WEIGHT;

/** What the reads of one range have left in memory. */
export class Burden {
  private weight = 0;
  private readonly rowsRead = new Map<Side, number>();

  add(side: Side, rowsRead: number, held: readonly Values[]): void {
    this.rowsRead.set(side, (this.rowsRead.get(side) ?? 0) + rowsRead);
    for (const values of held) this.weight += weightOf(values);
  }

  /** A range with one row on each side cannot be cut, whatever it weighs. */
  get overflows(): boolean {
    return this.weight > MOST_WEIGHT && this.longest.rows > 1;
  }

  /** The side that has given the most rows. */
  get longest(): { side: Side; rows: number } {
    const [side, rows] = [...this.rowsRead].reduce((most, it) => (it[1] > most[1] ? it : most));
    return { side, rows };
  }
}
