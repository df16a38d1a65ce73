package io.urutau.source.mysql.filter;

import io.urutau.error.UrutauException;
import io.urutau.source.mysql.server.MySqlCodes;
import io.urutau.source.mysql.server.MySqlConnectionFactory;
import io.urutau.source.mysql.server.MySqlSession;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Has the server evaluate filter conditions on text, since only the server knows its collations.
 * The connection is opened when it is first needed, and the binlog reader's other lookups share it.
 */
public final class CollationEvaluator implements AutoCloseable {
  private static final int MAX_QUERY_CHARACTERS = 1 << 20;

  private final MySqlConnectionFactory server;
  private @Nullable MySqlSession session;

  public CollationEvaluator(MySqlConnectionFactory server) {
    this.server = server;
  }

  /**
   * Returns whether a condition is true for each of the values. It uses several queries if one
   * would be very long.
   */
  List<Boolean> evaluate(BoundFilterCondition condition, List<String> values) {
    List<Boolean> results = new ArrayList<>();
    while (results.size() < values.size()) {
      List<String> tests = new ArrayList<>();
      long characters = 0;
      for (int at = results.size(); at < values.size() && characters < MAX_QUERY_CHARACTERS; at++) {
        String test = condition.sqlFor(values.get(at));
        tests.add(test);
        characters += test.length();
      }
      results.addAll(evaluateInOneQuery(tests));
    }
    return results;
  }

  /** Returns whether each of the SQL conditions is true. */
  private List<Boolean> evaluateInOneQuery(List<String> conditions) {
    String sql =
        "SELECT "
            + conditions.stream()
                .map(test -> "(" + test + ") AS c")
                .collect(Collectors.joining(", "));
    return withSession(open -> queryBooleans(open, sql, conditions.size()));
  }

  /**
   * Runs queries on the shared connection. If a connection that was already open turns out to be
   * lost, they are run once more on a new one. A query waits at most a second for a lock, because
   * all tables wait with it.
   */
  public <T> T withSession(Function<MySqlSession, T> queries) {
    if (session != null) {
      try {
        return queries.apply(session);
      } catch (UrutauException e) {
        if (!e.is(MySqlCodes.UNREACHABLE) && !e.is(MySqlCodes.QUERY_FAILED)) {
          throw e;
        }
        // A proxy or a firewall may have closed a connection that was idle for long.
        close();
      }
    }
    session = server.connect();
    session.execute("SET lock_wait_timeout = 1");
    return queries.apply(session);
  }

  private static List<Boolean> queryBooleans(MySqlSession session, String sql, int count) {
    List<Boolean> results = new ArrayList<>();
    session.stream(
        sql,
        row -> {
          for (int column = 1; column <= count; column++) {
            results.add(row.getBoolean(column));
          }
        });
    return results;
  }

  @Override
  public void close() {
    if (session != null) {
      session.close();
      session = null;
    }
  }
}
