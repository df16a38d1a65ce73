package io.urutau.source.postgres.session;

import io.urutau.error.ErrorCode;

/** Errors and warnings about the replication slot and the publication. */
public final class ReplicationCodes {

  public static final ErrorCode NO_FREE_SLOT =
      ErrorCode.retry(
          115,
          "the server has no free replication slot",
          "The server already has as many slots as max_replication_slots allows.",
          "drop an unused slot (see pg_replication_slots), or raise max_replication_slots");

  public static final ErrorCode FOREIGN_SLOT =
      ErrorCode.stop(
          116,
          "the replication slot {slot} exists, but {reason}",
          "A slot with this name already exists, but it belongs to another database, uses "
              + "another plugin, or is physical or temporary.",
          "choose another source.slotName");

  public static final ErrorCode SLOT_IN_USE =
      ErrorCode.retry(
          117,
          "another session holds the slot at {server}: {reason}",
          "Another client is reading the slot, or an earlier run's connection has not ended yet.",
          "stop that reader (see active_pid in pg_replication_slots), or choose another"
              + " source.slotName");

  public static final ErrorCode SLOT_LOST =
      ErrorCode.stop(
          118,
          "changes may be lost, because the replication slot {slot} {reason}",
          "The slot was dropped, invalidated, read by another client, or not carried over in "
              + "a failover. The server no longer has the log since the stored position.",
          "check source.uri and source.slotName, and that nothing else uses the slot; if they are"
              + " right, "
              + PostgresCodes.START_OVER);

  public static final ErrorCode PUBLICATION_GAP =
      ErrorCode.stop(
          120,
          "changes may be lost, because the publication {publication} is not the one that "
              + "{table} has been replicated through",
          "The publication was dropped and created again, or the table was removed from it "
              + "for a while.",
          "undo any change to source.publication or source.slotName, or "
              + PostgresCodes.START_OVER);

  public static final ErrorCode PUBLICATION_UNFIT =
      ErrorCode.stop(
          121,
          "the publication {publication} {problem}",
          "The publication that the spec names is missing or leaves out a kind of change.",
          "have an administrator run {statement}");

  public static final ErrorCode OTHER_PIPELINE =
      ErrorCode.stop(
          134,
          "the slot and the publication {publication} belong to the pipeline {pipeline}",
          "Two pipelines have the same slotName. Each would let the server discard log that "
              + "the other has not read yet.",
          "choose another source.slotName; if this is the same pipeline under a new name, set originalName: {pipeline}; if that pipeline is gone for good, run {statement}");

  public static final ErrorCode UNLIMITED_LOG =
      ErrorCode.warn(
          136,
          "max_slot_wal_keep_size is unlimited, so the slot of a stopped pipeline keeps log until the disk is full",
          "By default Postgres keeps all log that a slot has not confirmed.",
          "run ALTER SYSTEM SET max_slot_wal_keep_size = '50GB' (or as much as the disk can "
              + "spare), and then SELECT pg_reload_conf()");

  public static final ErrorCode IDLE_SLOT_TIMEOUT =
      ErrorCode.warn(
          137,
          "the server invalidates a slot that is idle for {timeout}, and every table must "
              + "then be copied again",
          "idle_replication_slot_timeout is set on the server.",
          "never stop the pipeline for that long, or run ALTER SYSTEM SET idle_replication_slot_timeout = 0 and SELECT pg_reload_conf()");

  public static final ErrorCode SLOT_AT_RISK =
      ErrorCode.warn(
          138,
          "the slot {slot} keeps {size} of log, and is close to or past max_slot_wal_keep_size",
          "The pipeline has been stopped or behind for a long time, and the server is about "
              + "to invalidate the slot.",
          "run the pipeline now, or raise the limit with ALTER SYSTEM SET max_slot_wal_keep_size");

  public static final ErrorCode COUNTED_AS_STANDBY =
      ErrorCode.warn(
          148,
          "synchronous_standby_names matches Urutau's connection, so the slot advances only past transactions that have ended",
          "The server would treat Urutau's confirmation as a synchronous standby's. So Urutau "
              + "does not confirm any position that a commit may still be waiting for.",
          "nothing, or list the real standbys by name in synchronous_standby_names");

  public static final ErrorCode PUBLICATION_NOT_ASCII =
      ErrorCode.stop(
              153,
              "the publication {publication} needs an ASCII name, since text keys in {encoding} cannot be checked otherwise",
              "Urutau checks such keys by reading the log in the database's own encoding. "
                  + "Postgres then does not convert the publication's name either.",
              "create a publication with an ASCII name, name it in source.publication, and "
                  + PostgresCodes.START_OVER)
          .ofTable();

  public static final ErrorCode TABLE_NOT_PUBLISHED =
      ErrorCode.stop(
              732,
              "the publication {publication} {problem}",
              "The publication leaves out this table, or some of its rows or columns.",
              "have an administrator run {statement}")
          .ofTable();

  public static final ErrorCode TABLE_PUBLICATION_GAP =
      ErrorCode.stop(
              733,
              "changes may be lost, because {publication} is not the publication that {table} was last replicated through",
              "The publication was replaced while this table stood still.",
              "undo any change to source.publication, or run `urutau resync` for the table")
          .ofTable();

  public static final ErrorCode NO_ROOM_TO_CATCH_UP =
      ErrorCode.retry(
              734,
              "the table cannot catch up, because the server has no free {resource}",
              "A table that is behind reads the log beside the others. Until it has caught up, it needs a temporary replication slot and a WAL sender of its own.",
              "end another replication client or drop an unused slot, or raise {setting} and restart the server")
          .ofTable();

  public static final ErrorCode SLOT_PASSED_TABLE =
      ErrorCode.retry(
              735,
              "the table cannot catch up, because the slot {slot} is at {confirmed}, beyond the table's position {position}",
              "The log was let go while the table stood still, as happens after source.maxHeldLog.",
              "nothing: the next attempt repairs the table from the source, or says why it cannot")
          .ofTable();

  private ReplicationCodes() {}
}
