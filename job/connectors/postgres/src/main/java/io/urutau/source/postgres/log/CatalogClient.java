package io.urutau.source.postgres.log;

import io.urutau.error.UrutauException;
import io.urutau.source.postgres.catalog.CatalogTable;
import io.urutau.source.postgres.catalog.CatalogTableReader;
import io.urutau.source.postgres.catalog.ResyncRequiredException;
import io.urutau.source.postgres.copy.CopyTextParser;
import io.urutau.source.postgres.session.PostgresCodes;
import io.urutau.source.postgres.session.PostgresSession;
import io.urutau.source.postgres.session.PostgresTableCodes;
import io.urutau.source.relational.ServerRetries;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Runs the log reader's queries of the catalog and the tables. It uses an ordinary connection
 * beside the replication connection, so it sees the present, which is ahead of the log.
 */
record CatalogClient(PostgresSession session, CatalogTableReader tables) {
  private static final Duration VISIBILITY_TIMEOUT = Duration.ofSeconds(1);
  private static final Duration POLL_INTERVAL = Duration.ofMillis(20);

  /**
   * Whether all of some transactions are visible. The log gives only the lower 32 bits of an id, so
   * the query picks the 64-bit id that is nearest to the current one.
   */
  private static final String VISIBLE =
      """
      SELECT bool_and(pg_visible_in_snapshot(
        (next - ((next - id) & 4294967295) + CASE WHEN (next - id) & 4294967295 > 2147483648 THEN 4294967296 ELSE 0 END)::text::xid8,
        snapshot))
      FROM pg_current_snapshot() AS snapshot,
        LATERAL (SELECT pg_snapshot_xmax(snapshot)::text::int8) AS now (next),
        unnest(?::int8[]) AS id
      """;

  /**
   * Waits until queries see these transactions. A commit is in the log a moment before it becomes
   * visible, and longer if it waits for a synchronous standby.
   */
  void awaitVisible(Collection<Integer> transactions) {
    Object ids = transactions.stream().mapToLong(Integer::toUnsignedLong).toArray();
    if (!ServerRetries.awaitTrueUnlessInterrupted(
        () -> session.test(VISIBLE, ids), POLL_INTERVAL, VISIBILITY_TIMEOUT)) {
      throw PostgresTableCodes.COMMIT_INVISIBLE.error(session.uri());
    }
  }

  /**
   * Returns the table as it was at some time after a transaction, including the given types, or
   * null if it was dropped.
   *
   * <p>The log describes a table once for each of its partitions, and reading all partitions each
   * time would be slow. So the {@code last} result is reused as long as the columns are unchanged.
   */
  @Nullable CatalogTable tableAfter(
      LoggedTransaction commit, long oid, long[] types, @Nullable CatalogTable last) {
    CatalogTable usable =
        last != null && Arrays.stream(types).allMatch(type -> last.type(type).isPresent())
            ? last
            : null;
    if (usable != null && usable.sees(commit.id())) {
      return usable;
    }
    awaitVisible(List.of(commit.id()));
    if (usable != null && usable.partitioned() && tables.hasSameColumns(usable)) {
      return usable;
    }
    return tables.byOid(List.of(oid), types).get(oid);
  }

  /**
   * Runs a query that has values from the log in it. If the server no longer accepts them, for
   * example because a type has changed, this throws {@link ResyncRequiredException}.
   */
  void queryLoggedValues(String query, Consumer<List<byte @Nullable []>> rows) {
    try {
      session.copy(query, line -> rows.accept(CopyTextParser.split(line)));
    } catch (UrutauException e) {
      if (e.is(PostgresCodes.FAILED) || e.is(PostgresCodes.VANISHED)) {
        throw new ResyncRequiredException(
            "a type or an expression that its logged rows need has changed since");
      }
      throw e;
    }
  }
}
