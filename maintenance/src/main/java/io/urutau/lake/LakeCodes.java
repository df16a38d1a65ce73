package io.urutau.lake;

import io.urutau.error.ErrorCode;

/** The codes for failures of an Iceberg catalog or its storage. */
public final class LakeCodes {
  public static final ErrorCode UNAVAILABLE =
      ErrorCode.retry(
          300,
          "the catalog {catalog} or its storage is unavailable for {table}: {reason}",
          "The catalog or the object store is down, overloaded or unreachable, or the disk is full.",
          "check that the catalog and the storage are up and have free space, and that sink.uri and the storage's endpoint can be reached");
  public static final ErrorCode DENIED =
      ErrorCode.stop(
          301,
          "the catalog {catalog} or its storage refused access for {table}: {reason}",
          "A credential is wrong or was revoked, or lacks a permission.",
          "check the credentials in sink.uri, sink.clientId, sink.clientSecret and sink.properties, and that they are allowed to create, read and write tables");
  public static final ErrorCode NO_BUCKET =
      ErrorCode.stop(
          302,
          "the bucket or container in which the catalog {catalog} keeps {table} does not exist: {reason}",
          "The bucket's name or the store's endpoint is wrong, or the bucket was deleted.",
          "create the bucket, or correct sink.warehouse");
  public static final ErrorCode REFUSED =
      ErrorCode.stop(
          303,
          "the catalog {catalog} cannot be used for {table}: {reason}",
          "The catalog refused a request, or sink.uri does not lead to a catalog. Errors that Urutau does not recognize also get this code, and --log-level debug shows where they came from.",
          "check sink.uri, sink.warehouse, sink.properties and sink.tableProperties");
  public static final ErrorCode FILE_ACCESS =
      ErrorCode.stop(
          304,
          "a file of {table} in the catalog {catalog} cannot be read or written: {reason}",
          "The folder is missing or read-only, or a file of the table was deleted or damaged.",
          "check that the path exists or can be created, and that this user may write there; if a file was deleted or damaged, restore it or run `urutau resync {table}`");
  public static final ErrorCode SESSION_EXPIRED =
      ErrorCode.retry(
          305,
          "the catalog {catalog} no longer accepts this run's token",
          "The token expired during an outage, or the catalog was restarted.",
          "nothing: the run signs in again");
  public static final ErrorCode NO_WAREHOUSE =
      ErrorCode.stop(
          306,
          "a catalog of type {type} needs a warehouse that is an absolute local folder, or a location in S3, Azure or GCS",
          "sink.warehouse is missing, or names storage that Urutau has no client for.",
          "set sink.warehouse; for other storage, also name a FileIO as io-impl in sink.properties");
  public static final ErrorCode UNSUPPORTED_FILE =
      ErrorCode.stop(
              307,
              "{file} is {kind}, which Urutau does not read",
              "Another tool wrote the file, in a form in which Urutau cannot look up keys.",
              "have the tool that wrote it rewrite the table as Parquet, or choose another target")
          .ofTable();
  public static final ErrorCode NO_CREDENTIALS =
      ErrorCode.retry(
          308,
          "the cloud credentials for the catalog {catalog} or the storage of {table} are missing or have expired: {reason}",
          "The cloud's SDK found no credentials, or the temporary credentials that it found have expired.",
          "nothing if the credentials are renewed automatically; otherwise set new ones in the environment or in sink.properties");

  public static final ErrorCode HIVE_LOCKED =
      ErrorCode.retry(
              318,
              "the Hive Metastore did not give the lock of {table} in time",
              "Another writer holds the lock, or a process was killed while it held it. The metastore releases such a lock after hive.txn.timeout, which is 5 minutes by default.",
              "nothing if it passes; otherwise release the lock in the metastore, or see docs/catalogs.md for committing without locks")
          .ofTable();
  public static final ErrorCode HIVE_NAME =
      ErrorCode.stop(
              319,
              "a Hive Metastore cannot keep the name {table}",
              "It takes up to 128 letters, digits and underscores. It also turns capitals into small letters, so two targets could become one table.",
              "give the table a target such as {plain}")
          .ofTable();

  public static final ErrorCode CONTENDED =
      ErrorCode.retry(
              329,
              "another writer changed {table} during each of {attempts} attempts to commit",
              "Another engine commits to the table so often that every attempt conflicts with one of its commits.",
              "nothing, unless it keeps happening: then maintain the table less often, or commit to it less often")
          .ofTable();

  public static final ErrorCode FORBIDDEN_NAME =
      ErrorCode.stop(
              360,
              "{service} does not allow the name {table}: {rule}",
              "The catalog has its own rules for the names of tables and namespaces.",
              "give the table a target that follows the rule, or correct sink.namespace")
          .ofTable();
  public static final ErrorCode SERVICE_RULE =
      ErrorCode.stop(
          361,
          "{service} refused a request for {table}: {reason}",
          "The catalog lacks a feature, or limits a table's name, location, properties, format or size. The fix names the key that the catalog's answer points to.",
          "{change}");
  public static final ErrorCode IGNORED =
      ErrorCode.stop(
          362,
          "{service} accepted a change of {table}, but ignored {part}",
          "Some catalogs answer with success and leave out what they do not support. Nessie does that with tags.",
          "{change}");
  public static final ErrorCode NO_LOCATION =
      ErrorCode.stop(
          363,
          "{service} needs a location to create {table}, and the namespace {namespace} has none",
          "Glue's REST endpoint does not choose where a new table is stored.",
          "set sink.location, or give the Glue database a location");

  private LakeCodes() {}
}
