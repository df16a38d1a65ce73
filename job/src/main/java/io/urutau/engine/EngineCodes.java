package io.urutau.engine;

import io.urutau.event.Code;

/** Conditions that do not depend on the source or the sink. */
public final class EngineCodes {
  private static final String COPY_AGAIN =
      "drop {target} in the destination and start again, which copies the table anew";

  public static final Code UNEXPECTED =
      Code.stop(
          1,
          "the run failed: {error}",
          "run again with --log-level debug to see where; nothing committed is lost");

  public static final Code SCHEMA_CHANGED =
      Code.stop(
          14, "{table} changed in a way that this version cannot carry: {change}", COPY_AGAIN);

  public static final Code TRUNCATED =
      Code.stop(15, "{table} got a TRUNCATE, which this version cannot carry", COPY_AGAIN);

  public static final Code VALUE_NOT_SENT =
      Code.stop(
          16,
          "an update of {table}, {key}, left the large value in column {column} untouched,"
              + " so the source did not send it (TOAST)",
          "set REPLICA IDENTITY FULL on the table, then " + COPY_AGAIN);

  public static final Code VALUE_UNFIT =
      Code.stop(
          17,
          "column {column} of {table}, {key}, holds {what}, which a {type} cannot",
          "change the value in the source, then " + COPY_AGAIN);

  public static final Code KEY_MISSING =
      Code.stop(
          18,
          "a change to {table} came without its key column {column}",
          "make the source keep the key not null and log it, then " + COPY_AGAIN);

  public static final Code KEY_TYPE =
      Code.stop(
          19,
          "column {column} of {table} is a {type}, which cannot be part of a key",
          "choose another primaryKey, or use writeMode: append");

  public static final Code DECLARATION_CHANGED =
      Code.stop(
          20,
          "{target} holds \"{stored}\", but the spec now asks for \"{wanted}\"",
          "undo that change to the spec, or " + COPY_AGAIN);

  public static final Code BEHIND_RECORD =
      Code.stop(
          21,
          "{target} is at commit {found}, but the pipeline record has seen commit {recorded},"
              + " so an older version of the table was restored",
          "restore its latest version, or " + COPY_AGAIN);

  public static final Code WAITING_FOR_TRANSACTIONS =
      Code.warn(
          22,
          "the copy of {table} waits for transactions that are open in the source",
          "nothing, if they will end; otherwise end the oldest ones");

  public static final Code SCRATCH_FAILED =
      Code.retry(
          23,
          "cannot use the local folder {folder}: {error}",
          "free space there, or choose another folder with --index-dir");

  public static final Code SHARED_TARGET =
      Code.stop(
          28,
          "{table} and {other} would both be mirrored into {target}",
          "list one of them by name with its own target, or leave it out with source.exclude");

  public static final Code DISPLACED =
      Code.stop(
          34,
          "worker instance lost: run {owner} has claimed the pipeline, so run {worker} stops",
          "nothing, if that run was meant to take over; otherwise give each pipeline its own name");

  private EngineCodes() {}
}
