package io.urutau.source.postgres.session;

import io.urutau.error.ErrorCode;
import io.urutau.error.UrutauException;

/** Errors and warnings about connecting to a Postgres server and querying it. */
public final class PostgresCodes {
  static final String START_OVER =
      "run `urutau resync --all`, which copies the tables again; append tables lose their history";

  public static final ErrorCode UNREACHABLE =
      ErrorCode.retry(
          100,
          "no connection to Postgres at {server}: {reason}",
          "The server is down, restarting or behind a firewall, the network is down, or the address is wrong.",
          "check that the server runs, and that this machine can reach the host and port in"
              + " source.uri");

  public static final ErrorCode LOGIN_REFUSED =
      ErrorCode.login(
          101,
          "Postgres refused the login of {server}: {reason}",
          "The password is wrong, or pg_hba.conf has no line that allows this account to "
              + "connect from this machine.",
          "check the user and password in source.uri or source.passwordFile, and the server's pg_hba.conf");

  public static final ErrorCode NO_DATABASE =
      ErrorCode.stop(
          102,
          "the database of {server} does not exist",
          "The path of the URI names a database that this server does not have.",
          "put the name of an existing database in source.uri");

  public static final ErrorCode TLS_FAILED =
      ErrorCode.stop(
          103,
          "cannot set up TLS with {server}: {reason}",
          "The server does not offer TLS, or its certificate has expired, is for another host "
              + "name, or was issued by an unknown authority.",
          "check sslmode, sslrootcert and the host name in source.uri against the server's"
              + " certificate");

  public static final ErrorCode BAD_CLIENT_KEY =
      ErrorCode.stop(
          104,
          "cannot use the client certificate and key for {server}: {reason}",
          "The file is missing, other users can read it, or the JDBC driver does not support "
              + "its format.",
          "give sslcert as a PEM file, and sslkey as a file that begins with BEGIN PRIVATE "
              + "KEY and that only its owner can read; `openssl pkey -in old.key -out new.key` "
              + "converts a key to that format");

  public static final ErrorCode BAD_PARAMETER =
      ErrorCode.stop(
          105,
          "source.uri has an unknown {what}",
          "The URI has a misspelt parameter or value, or one that the JDBC driver does not "
              + "support.",
          "use one of {known}");

  public static final ErrorCode DENIED =
      ErrorCode.stop(
          106,
          "Postgres denied a request of {server}: {reason}",
          "A grant was never given or has been revoked, or a row security policy would hide rows.",
          "give the account the grants that docs/postgres.md lists");

  public static final ErrorCode BUSY =
      ErrorCode.retry(
          107,
          "Postgres at {server} cannot serve a request now: {reason}",
          "The server has run out of connections, memory or disk, or cancelled the statement.",
          "nothing, unless it repeats: then look at the server's log, and raise the limit "
              + "that the message names, if any");

  public static final ErrorCode LOCKED =
      ErrorCode.retry(
              108,
              "gave up waiting for a lock at {server}, so as not to hold up the application",
              "Another session holds or is waiting for a lock on a mirrored table. If Urutau "
                  + "queued behind it, the application's statements would have to wait too.",
              "end the long transaction that uses the pipeline's tables (see pg_stat_activity), "
                  + "or try again when the database is less busy")
          .ofTable();

  public static final ErrorCode BAD_ENCODING =
      ErrorCode.stop(
              109,
              "Postgres at {server} holds text that cannot be converted to UTF-8: {reason}",
              "A value or a name holds bytes that the database's encoding does not define.",
              "correct that value in the source; if it is also in the log, " + START_OVER)
          .ofTable();

  public static final ErrorCode FAILED =
      ErrorCode.stop(
          110,
          "Postgres at {server} answered with error {state}: {reason}",
          "The server rejected a statement with an error that Urutau has no specific code "
              + "for.",
          "look for the statement and its details in the server's log");

  public static final ErrorCode OLD_SERVER =
      ErrorCode.stop(
          111,
          "the server is Postgres {version}, which is too old",
          "Older versions lack parts of logical replication that Urutau relies on.",
          "upgrade it to version 14 or later");

  public static final ErrorCode WAL_LEVEL =
      ErrorCode.stop(
          112,
          "the server's wal_level is {level}, so its log has no row changes",
          "Logical decoding needs wal_level = logical, which is not the default.",
          "run ALTER SYSTEM SET wal_level = logical (on RDS and Aurora, set"
              + " rds.logical_replication to 1), and restart the server");

  public static final ErrorCode STANDBY =
      ErrorCode.retry(
          113,
          "{server} is a standby",
          "The address leads to a replica, which can happen briefly during a failover.",
          "point source.uri at the primary");

  public static final ErrorCode MISSING_GRANT =
      ErrorCode.stop(
          114,
          "the account lacks {right}",
          "The account is missing a privilege that Urutau needs.",
          "have an administrator run {statement}");

  public static final ErrorCode OTHER_SERVER =
      ErrorCode.stop(
          119,
          "the destination's stored state does not match the server {server}: {reason}",
          "The address leads to another cluster or database than before, or to one restored from a backup.",
          "point source.uri at the server that the tables were copied from, or " + START_OVER);

  public static final ErrorCode WAITING =
      ErrorCode.warn(
          128,
          "waiting for older transactions to end before {action}",
          "A long or prepared transaction that began earlier is still open.",
          "nothing, unless it goes on for long: then end the old transactions that have a "
              + "backend_xid in pg_stat_activity, and those in pg_prepared_xacts");

  public static final ErrorCode VANISHED =
      ErrorCode.retry(
              130,
              "a table at {server} changed while Urutau was using it: {reason}",
              "DDL dropped or renamed something between two of Urutau's statements.",
              "nothing: the next attempt checks the table again")
          .ofTable();

  public static final ErrorCode FOREIGN_COPY_SERVER =
      ErrorCode.stop(
          139,
          "source.snapshotUri leads to {server}, which is neither the database of source.uri nor a physical standby of it",
          "Rows that were copied from that server would not match the log.",
          "correct source.snapshotUri, or leave it out");

  public static final ErrorCode STANDBY_BEHIND =
      ErrorCode.warn(
          140,
          "waiting for the standby {server} to replay the log up to {position} before copying",
          "The standby lags, or its replay is paused.",
          "nothing, unless it goes on for long: then check pg_stat_replication on the "
              + "primary, or remove source.snapshotUri");

  public static final ErrorCode APPEND_FROM_PRIMARY =
      ErrorCode.warn(
          142,
          "source.snapshotUri leads to a standby, but the append table {table} is copied from the primary, through source.uri",
          "An append table must be copied at an exact position of the log. That needs a "
              + "snapshot which only the primary can export.",
          "nothing, if the primary can take the load of that copy; otherwise mirror the table "
              + "by a primaryKey");

  public static final ErrorCode MALFORMED =
      ErrorCode.stop(
          149,
          "Postgres sent {what}, which cannot be decoded",
          "The data was damaged on its way, or the server does not implement the Postgres "
              + "protocol exactly.",
          "start the pipeline again; if the error repeats, check any proxy between Urutau and "
              + "the server, and then run urutau resync --all");

  public static final ErrorCode COPY_GAVE_WAY =
      ErrorCode.retry(
              151,
              "a copy from {server} gave up its lock, because DDL was waiting for that lock and "
                  + "the application's statements were waiting behind the DDL",
              "DDL waits for a copy's lock, and Postgres queues the table's reads and writes "
                  + "behind that DDL. A keyed table's copy then reads the interrupted chunk again, and "
                  + "an append table's copy starts from the beginning.",
              "nothing, unless it repeats: then postpone DDL on the table, such as creating "
                  + "partitions, until the copy is done")
          .ofTable();

  private PostgresCodes() {}

  /**
   * Whether an error of a statement on one table leaves the other tables unaffected. The server's
   * refusal of a statement does not say by itself whom it concerns.
   */
  public static boolean concernsOnlyItsTable(UrutauException error) {
    return !error.concernsPipeline() || error.is(DENIED) || error.is(FAILED);
  }
}
