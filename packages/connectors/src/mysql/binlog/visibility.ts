/**
 * A commit is logged first and becomes visible later: with semi-synchronous replication, much later.
 * So the head of the log may lie beyond what a SELECT sees.
 */
import { setTimeout as sleep } from "node:timers/promises";
import type { LogPosition } from "@driftless/engine";
import { DriftlessError } from "@driftless/spec";
import { firstRow } from "../../sql/session.ts";
import { literal } from "../session.ts";
import { logIsOff } from "./check.ts";
import { Framer } from "./framer.ts";
import { type GtidSet, parseGtids } from "./gtids.ts";
import { FILE_START, orderOf, type Place, reaches } from "./place.ts";
import { Progress, positionByGtids, stateOf } from "./progress.ts";
import type { LogServer } from "./server.ts";
import { walk } from "./walk.ts";

const POLL_MS = 10;
/** A commit that takes longer is waiting for something, and may do so for ever. */
const PATIENCE_MS = 1000;

/** False if the deadline passes first. */
async function poll(condition: () => Promise<boolean>, deadline = Number.POSITIVE_INFINITY): Promise<boolean> {
  while (!(await condition())) {
    if (Date.now() > deadline) return false;
    await sleep(POLL_MS);
  }
  return true;
}

/** The end of the last transaction that MariaDB's engines have committed. Unlike its head, it is told without a wait. */
async function snapshotPlace({ session }: LogServer): Promise<Place> {
  const { rows } = await session.query("SHOW STATUS LIKE 'binlog\\_snapshot\\_%'");
  const value = (name: string): string => rows.find(([key]) => key?.endsWith(name))?.[1] ?? "";
  if (!value("file")) throw new DriftlessError(logIsOff());
  return { file: value("file"), offset: Number(value("position")) };
}

/**
 * At least the number of transactions that are logged and not visible. MySQL has a transaction own a GTID,
 * or counts it as anonymous, from before it is logged until after it is committed.
 */
async function unfinished(server: LogServer): Promise<number> {
  const [, anonymous] = await firstRow(server.session, "SHOW GLOBAL STATUS LIKE 'Ongoing_anonymous_transaction_count'");
  return Number(anonymous) + (await server.value("@@global.gtid_owned")).split("#").length - 1;
}

/** If so, the transactions that are not visible are the last ones in the log. */
async function commitsInOrder(server: LogServer): Promise<boolean> {
  return (await server.value("@@global.binlog_order_commits")) === "1";
}

/** The starts of the last `count` transactions between two places, oldest first. */
async function lastStarts(server: LogServer, from: Place, to: Place, count: number): Promise<Place[]> {
  const [framer, isAtEnd] = [new Framer(from), reaches(orderOf(to))];
  const starts: Place[] = [];
  if (isAtEnd(from)) return starts;
  await server.scan(from, (event) => {
    if (framer.take(event) === "opening" && starts.push(framer.transaction?.start as Place) > count) starts.shift();
    return isAtEnd(event);
  });
  return starts;
}

/** Whether MySQL can be shown, by the deadline, to have committed all that precedes the place. */
function becomesVisible(server: LogServer, place: Place, deadline?: number): Promise<boolean> {
  let counted = place;
  let followers = 0;
  return poll(async () => {
    const head = await server.head();
    const count = await unfinished(server);
    // The server begins a new file only when the old one's transactions have committed.
    if (count === 0 || head.file !== place.file) return true;
    if (!(await commitsInOrder(server))) return false;
    followers += (await lastStarts(server, counted, head, count)).length;
    counted = head;
    return followers >= count;
  }, deadline);
}

async function visiblePlace(server: LogServer): Promise<Place> {
  const first = await server.head();
  if (await becomesVisible(server, first, Date.now() + PATIENCE_MS)) return first;
  const head = await server.head();
  const count = await unfinished(server);
  if (count === 0) return head;
  const start = { file: head.file, offset: FILE_START };
  const [earliest] = (await commitsInOrder(server)) ? await lastStarts(server, start, head, count) : [];
  return earliest ?? server.scan(start, () => true);
}

async function executed(server: LogServer): Promise<GtidSet> {
  return server.gtids(await server.value("@@global.gtid_executed"));
}

/**
 * The executed set is visible, but finding its place would take each reader a pass over a whole file. So unless
 * a commit is stuck, this adds what has been logged since, and waits for that to be executed too.
 */
async function executedPosition(server: LogServer): Promise<LogPosition> {
  const deadline = Date.now() + PATIENCE_MS;
  const first = await server.head();
  if (await becomesVisible(server, first, deadline)) {
    const gtids = await executed(server);
    const head = await server.head();
    const progress = new Progress(server.id, { ...first, created: await server.created(first.file) }, gtids);
    if (orderOf(head) > orderOf(first)) await walk(server, progress, head);
    if (await poll(async () => (await executed(server)).covers(gtids), deadline)) return progress.position();
  }
  return positionByGtids(server.id, await executed(server));
}

/** A SELECT begun afterwards sees all that precedes it. It does not wait for a commit that is stuck. */
export async function visiblePosition(server: LogServer): Promise<LogPosition> {
  const { mariadb } = server.facts;
  if (!mariadb && (await server.hasGtids())) return executedPosition(server);
  const { file, offset } = mariadb ? await snapshotPlace(server) : await visiblePlace(server);
  const gtids = mariadb ? server.gtids(await server.value(`BINLOG_GTID_POS(${literal(file)}, ${offset})`)) : undefined;
  return new Progress(server.id, { file, offset, created: await server.created(file) }, gtids).position();
}

export async function awaitVisible(server: LogServer, position: LogPosition): Promise<void> {
  const { mariadb } = server.facts;
  const gtids = position.gtids === undefined ? undefined : parseGtids(position.gtids, mariadb);
  const place = position.server === server.id ? stateOf(position).place : undefined;
  if (gtids && !(mariadb && place)) {
    const logged = mariadb ? "@@global.gtid_binlog_pos" : "@@global.gtid_executed";
    await poll(async () => server.gtids(await server.value(logged)).covers(gtids));
    if (!mariadb) return;
  } else if (!place) throw server.replaced();
  const end = place ?? (await server.head());
  if (mariadb) await poll(async () => orderOf(await snapshotPlace(server)) >= orderOf(end));
  else await becomesVisible(server, end);
}
