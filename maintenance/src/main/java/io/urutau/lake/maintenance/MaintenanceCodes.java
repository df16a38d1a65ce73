package io.urutau.lake.maintenance;

import io.urutau.error.ErrorCode;

/** The codes for conditions that stop a table's compaction, snapshot expiry or orphan cleanup. */
public final class MaintenanceCodes {
  public static final ErrorCode COMPACTION_CONFLICT =
      ErrorCode.warn(
              340,
              "a compaction of {table} was abandoned, because {reason}",
              "A new copy, a TRUNCATE or another engine replaced files that the compaction was rewriting.",
              "nothing: the next compaction is planned from the table's current files")
          .ofTable();
  public static final ErrorCode SHARED_FILES =
      ErrorCode.warn(
              341,
              "maintenance deletes no files of {table}, because its property gc.enabled is false",
              "That property says that another table may be using the same files.",
              "set gc.enabled to true if no other table uses the files, or configure only compaction for this table")
          .ofTable();
  public static final ErrorCode SHARED_FOLDER =
      ErrorCode.stop(
              342,
              "orphan cleanup of {table} deleted nothing, because {file} in its folder belongs to another table",
              "Two tables keep their files in one folder, so a file that this table does not use may belong to the other. In a running pipeline only this cleanup fails, and replication continues.",
              "move one of the tables; if the other table was dropped, delete its metadata files")
          .ofTable();
  public static final ErrorCode UNLISTABLE =
      ErrorCode.stop(
              343,
              "the files of {table} cannot be listed by {storage}",
              "Orphan cleanup has to list the table's folders, and this FileIO cannot list. In a running pipeline only this cleanup fails, and replication continues.",
              "set io-impl in sink.properties to a FileIO that can list files, or remove orphanCleanup from the spec")
          .ofTable();
  public static final ErrorCode TABLE_DROPPED =
      ErrorCode.warn(
              344,
              "{table} was dropped during its maintenance",
              "Someone dropped the table.",
              "nothing")
          .ofTable();

  public static final ErrorCode TOO_SLOW =
      ErrorCode.retry(
              345,
              "a compaction of {table} was abandoned, because the files for one commit took more than {minutes} minutes to write",
              "Orphan cleanup could delete files that stay uncommitted for so long, so the compaction does not commit them.",
              "lower the compaction's targetFileSize, or give the process more CPU")
          .ofTable();

  public static final ErrorCode MANAGED_FILES =
      ErrorCode.warn(
              364,
              "orphan cleanup skips {table}, because {service} deletes unused files itself",
              "The service owns the storage, and lets no client list or delete files.",
              "remove orphanCleanup from the spec")
          .ofTable();

  private MaintenanceCodes() {}
}
