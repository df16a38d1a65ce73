package io.urutau.engine.enrich;

import io.urutau.error.ErrorCode;

/** The warnings and errors of joins with reference tables. */
public final class EnrichCodes {

  static final ErrorCode REFERENCE_UNAVAILABLE =
      ErrorCode.retry(
              82,
              "the reference {reference} cannot be loaded ({error})",
              "The reference's database is down or busy, or its query has stopped working. The tables that join it wait for its first load. After that, they wait only if the join might drop a row.",
              "fix that error")
          .ofTable();

  static final ErrorCode REFERENCE_REFUSED =
      ErrorCode.stop(
              83,
              "the query of the reference {reference} was refused ({error})",
              "The query has a mistake, or the account that runs it lacks a grant.",
              "run enrich[].source.query by hand, as that account")
          .ofTable();

  static final ErrorCode DUPLICATE_KEY =
      ErrorCode.stop(
              84,
              "the reference {reference} has several rows with the key {key}",
              "A join adds the columns of one reference row, and there is no rule for choosing among several.",
              "make the query return each key once, or join on more columns")
          .ofTable();

  static final ErrorCode TOO_MANY_ROWS =
      ErrorCode.stop(
              85,
              "the reference {reference} has more than {limit} rows",
              "Each worker holds the whole reference table in memory, so maxRows limits its size.",
              "narrow the reference's query, or raise maxRows and check that the workers have enough memory")
          .ofTable();

  static final ErrorCode BAD_JOIN =
      ErrorCode.stop(
              86,
              "the join with the reference {reference} cannot be made: {reason}",
              "The spec names a column that does not exist, or the columns of the table or of the query have changed.",
              "correct the entry under enrich, or its query, which can cast a column back to its old type; to add different columns, run urutau resync")
          .ofTable();

  static final ErrorCode LOOK_UP_FAILED =
      ErrorCode.warn(
              89,
              "rows of {table} get nulls from the reference {reference}, because its last load lacks their keys and it cannot be queried now ({error})",
              "A left join goes on while its reference is down. The reference may have gained rows with these keys since its last load.",
              "fix that error. To join these rows again, run: urutau resync {target}")
          .ofTable();

  static final ErrorCode STILL_LOADING =
      ErrorCode.retry(
              753,
              "{table} starts again, because a reference that it joins is still being loaded",
              "A table's changes are held in memory during the first load of its references, so that the other tables need not wait. If there are too many, or the load is slow, the table reads them again later.",
              "nothing, unless it repeats: then check that the queries under enrich are not waiting for a lock")
          .ofTable();

  static final ErrorCode QUERY_HANGS =
      ErrorCode.retry(
              754,
              "a query of the reference {reference} has not been answered in its usual time",
              "The reference's table is locked, or its database is busy or unreachable. The tables that join it try again later, so that the other tables need not wait.",
              "nothing, unless it lasts: then find out what the reference's query is waiting for")
          .ofTable();

  private EnrichCodes() {}
}
