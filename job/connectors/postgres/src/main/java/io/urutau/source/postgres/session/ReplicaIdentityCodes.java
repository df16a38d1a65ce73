package io.urutau.source.postgres.session;

import io.urutau.error.ErrorCode;

/** Errors and warnings about replica identities, which decide what Postgres logs of an old row. */
public final class ReplicaIdentityCodes {

  public static final ErrorCode WEAK_IDENTITY =
      ErrorCode.stop(
              126,
              "the replica identity of {table} does not log {what}",
              "Postgres would log updates and deletes without the old values that Urutau needs, "
                  + "and Urutau is not allowed to alter the table.",
              "have its owner run {statement}")
          .ofTable();

  public static final ErrorCode IDENTITY_SET =
      ErrorCode.warn(
          127,
          "set REPLICA IDENTITY FULL on {table}, because it did not log {what}; its updates and"
              + " deletes now write more log",
          "Without those old values in the log, the table could not be mirrored exactly.",
          "nothing; to avoid the extra log, mirror the table by its primary key. With "
              + "source.replicaIdentity: keep, Urutau refuses such a table instead of altering it");

  public static final ErrorCode IDENTITY_CONFLICT =
      ErrorCode.stop(
              143,
              "{table} needs REPLICA IDENTITY FULL to log {what}, but {conflict}, so Postgres would reject the application's updates",
              "Postgres rejects updates of a table with REPLICA IDENTITY FULL if a publication "
                  + "has a column list for it, or leaves out one of its generated columns.",
              "mirror the table by its primary key; or remove the column list from that "
                  + "publication, and on Postgres 18 set publish_generated_columns = stored on it")
          .ofTable();

  public static final ErrorCode IDENTITY_RESTORED =
      ErrorCode.warn(
          144,
          "put back REPLICA IDENTITY {identity} on {table}, because {conflict}, and Postgres rejected the application's updates",
          "A publication's column list or a generated column was added, and it is "
              + "incompatible with the REPLICA IDENTITY FULL that Urutau had set. The table's log "
              + "now lacks old values that the pipeline needs.",
          "remove that column list or generated column, or mirror the table by its primary "
              + "key");

  public static final ErrorCode TABLE_UNPUBLISHED =
      ErrorCode.warn(
          145,
          "took {table} out of the pipeline's publication, because {conflict}, and Postgres rejected the application's updates",
          "Postgres allows updates of a published table only if it has a primary key, or has "
              + "REPLICA IDENTITY FULL and no virtual generated column.",
          "mirror the table by a primary key with the default replica identity, or make its virtual "
              + "column STORED if it has one; the table is then copied again");

  public static final ErrorCode NEW_PARTITION =
      ErrorCode.warn(
          146,
          "a new partition of {table} {problem} until it has REPLICA IDENTITY FULL; {remedy}",
          "A partition inherits its parent's primary key, but not its replica identity.",
          "run ALTER TABLE ... REPLICA IDENTITY FULL in the transaction that creates each partition, or mirror the table by a primary key");

  public static final ErrorCode UPDATES_REJECTED =
      ErrorCode.warn(
          147,
          "Postgres rejects the application's updates of {table}, because {conflict}",
          "The table has REPLICA IDENTITY FULL or no key, and a publication has a column list for it or leaves out a generated column.",
          "remove that column list or generated column; or give the table a primary key and "
              + "REPLICA IDENTITY DEFAULT, and mirror it by that key");

  public static final ErrorCode IDENTITY_DELAYED =
      ErrorCode.warn(
          150,
          "cannot set REPLICA IDENTITY FULL on {table} yet, because a transaction is using the table",
          "Waiting for the table's lock would make the application's statements wait too, so Urutau tries again when the table is free.",
          "nothing, unless it goes on for long: then end the long transactions that use the "
              + "table, or run that ALTER TABLE yourself when the database is quiet");

  private ReplicaIdentityCodes() {}
}
