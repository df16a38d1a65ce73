package io.urutau.sink.couchbase;

import io.urutau.error.ErrorCode;

/** The errors that the Couchbase sink reports. */
final class CouchbaseCodes {
  static final ErrorCode UNAVAILABLE =
      ErrorCode.retry(
          600,
          "Couchbase at {server} is unavailable: {reason}",
          "The cluster is down, unreachable or out of memory, or has no bucket of that name.",
          "check that the cluster is up, that sink.uri and the bucket in sink.namespace are right, and that the account may use that bucket");

  static final ErrorCode DENIED =
      ErrorCode.stop(
          601,
          "Couchbase at {server} refused the account: {reason}",
          "The password or a certificate is wrong, or the account lacks a role.",
          "check sink.clientId, sink.clientSecret and the parameter ca in sink.uri, and give the account the roles that docs/couchbase.md lists");

  static final ErrorCode NOT_DURABLE =
      ErrorCode.retry(
          602,
          "Couchbase at {server} cannot write with the durability {level}",
          "Too few nodes are up to write a majority of the bucket's copies, or the server does not support durable writes. Urutau never falls back to a lower durability.",
          "bring the nodes back, or give the bucket no more replicas than it has nodes for; durability=none in sink.uri risks losing changes in a failover");

  static final ErrorCode TOO_OLD =
      ErrorCode.stop(
          603,
          "Couchbase at {server} lacks a feature: {reason}",
          "Urutau needs collections and range scans, which a Couchbase bucket has from version 7.6 on.",
          "upgrade the cluster, and use a bucket of the type Couchbase");

  static final ErrorCode TOO_LARGE =
      ErrorCode.stop(
              604,
              "a row for {table}, {key}, needs {what} of {size} bytes, but Couchbase allows only {limit}",
              "An id can have at most 250 bytes, including its collection's prefix. A document can have at most 20 MiB, or 10 MiB in a transaction.",
              "choose a shorter primaryKey, or leave the large column out with columnExclude")
          .ofRow();

  static final ErrorCode INCOMPATIBLE_TABLE =
      ErrorCode.stop(
              605,
              "{table} cannot take the source's rows: {reason}",
              "Couchbase allows only some characters in the name of a scope or a collection. Also, Urutau reserves the field _urutau in each document.",
              "give the table another target, or leave the column out with columnExclude")
          .ofTable();

  static final ErrorCode TRANSACTION_TOO_LARGE =
      ErrorCode.stop(
              606,
              "a commit of {table} has more than {limit}, which is too much for one transaction",
              "With commitMode: atomic a commit is one transaction, which is held in memory and has to finish within two minutes.",
              "shorten commitInterval, or run with commitMode: fast until this part of the log has been committed")
          .ofTable();

  static final ErrorCode COMMIT_IN_PROGRESS =
      ErrorCode.retry(
              607,
              "{table} is in the middle of a commit",
              "A run is writing a large commit, or was killed in the middle of one.",
              "start the pipeline, which finishes the commit, and try again")
          .ofTable();

  static final ErrorCode MISSING_ROLE =
      ErrorCode.stop(
          608,
          "Couchbase at {server} does not let the account {action}",
          "The account lacks a role. Data Reader and Data Writer allow neither listing nor creating collections.",
          "give the account {roles} on the whole bucket {bucket}");

  private CouchbaseCodes() {}
}
